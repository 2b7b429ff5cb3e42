/*
 * What the hosts of a fleet share besides listings. Each record is a JSON object with a `key`, which is a kind and a
 * name; of two with one key, that with the greater `clock` and `host` wins. See docs/formats/fleet.md.
 */
#pragma once

#include "base/json.h"
#include "blocklist/state/bookkeeping.h"

#define SHARED_DROP "drop/" /* a list */
#define SHARED_ERASE "erase/" /* the digest of an address */
#define SHARED_HOST "host/" /* its id */
#define SHARED_PAUSE "pause/" /* a list */
#define SHARED_REVOKE "revoke/" /* the hash of a token's name */
#define SHARED_TOKEN "token/" /* its hash */

/* No listing starts as they do, so one stream carries both. */
static inline bool shared_is_record(struct slice bytes)
{
	return bytes.len && bytes.data[0] == '{';
}

/* It checks the fields that all kinds have. */
int shared_decode(struct slice bytes, json_t **record_r, struct error *err);
/* What follows the kind in its key. It ends in a NUL. */
struct slice shared_name(const json_t *record);
bool shared_supersedes(const json_t *a, const json_t *b);
/* Whether its time to be kept has passed. */
bool shared_is_over(const json_t *record, uint64_t now);

/* Returns 1 with the record, 0 if there is none, -1 on error. */
int shared_get(struct store *store, const char *kind, struct slice name, json_t **record_r, struct error *err);
/* `mark` is ROW_UNSENT or ROW_DUE, or 0 for none. */
int shared_put(struct batch *batch, const json_t *record, enum bookkeeping_row mark, struct error *err);
/* Puts this host's record of what happened `at` that time, for the server. It takes over the kind's own fields. */
int shared_make(struct store *store, struct batch *batch, const char *kind, struct slice name, uint64_t at,
		json_t *fields, struct error *err);

/* Returns 1 to have the row deleted, 0 to keep it, -1 on error. */
typedef int shared_visitor(void *context, json_t *record, struct error *err);

/* Visits the records of a kind, which may be "": all under ROW_SHARED, or those with a mark. Deletions join `done`. */
int shared_each(struct store *store, enum bookkeeping_row row, const char *kind, shared_visitor *visit, void *context,
		struct batch *done, struct error *err);
