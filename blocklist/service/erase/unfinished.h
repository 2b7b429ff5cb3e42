/* The request of a long operation, kept in a file while it runs, so that a stop or a crash only postpones it. */
#pragma once

#include "blocklist/state/db.h"

/* Durably. There is room for one. */
int unfinished_save(struct db *db, const json_t *request, struct error *err);
int unfinished_clear(struct db *db, struct error *err);
/* Carries out the saved request. Returns 1, 0 if there was none, or -1. */
int unfinished_resume(struct db *db, struct error *err);
/* Returns 1 with the request, 0 if there is none, -1 on error. */
int unfinished_read(struct db *db, json_t **request_r, struct error *err);
