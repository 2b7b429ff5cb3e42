/* What every host gives, as one result. Each also fills the request's reply as site_note_missing() does. */
#pragma once

#include "blocklist/service/core/request.h"

/* Runs an `audit` request, by asking each host for `type`, whose rows are packed. Each record gains `host`. */
int site_merge_records(struct request *request, const struct request_type *type, struct error *err);

/*
 * Runs a request whose reply is a summary, by asking each host for `type`: numbers are added, and so are the rows of
 * one name. If that is the request's own type, it gives one page and its `next`. Otherwise it goes through all.
 */
int site_merge_sums(struct request *request, const struct request_type *type, struct error *err);
