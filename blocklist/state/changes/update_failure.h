/* Why a list's last `update` failed. It is kept beside the log of changes, since the list may have no feed yet. */
#pragma once

#include "store/store.h"

#define UPDATE_FAILURE_MAX 4096

/* Replaces `text`. Returns 1 if the last update failed, 0 if not, -1 on error. */
int update_failure_read(struct store *store, const char *list, struct buf *text, struct error *err);
/* Durable. An empty text forgets the failure. */
int update_failure_write(struct store *store, const char *list, struct slice text, struct error *err);
