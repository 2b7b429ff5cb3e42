/* The log of every change to the lists, with what each listing replaced. Its writers hold the turn to change. */
#pragma once

#include "blocklist/state/changes/record.h"
#include "blocklist/state/lists/listing_batch.h"

/* The first byte of each key in FAMILY_CHANGES. */
enum change_row {
	CHANGE_ROW_RECORD = 'c', /* the id, reversed -> a change */
	CHANGE_ROW_DAY = 'd', /* a token -> see service/core/limits.c */
	CHANGE_ROW_STEP = 'e', /* the id, a listing's row key -> a step */
	CHANGE_ROW_LAST_ID = 'n',
	CHANGE_ROW_RECEIPT = 'r', /* a command -> see service/core/receipt.h */
	CHANGE_ROW_UPDATE_FAILURE = 'u', /* a list -> see update_failure.h */
};

/* Logs changes to listings in the batch that makes them. { 0 } is ready for use. */
struct change_log {
	uint64_t last_id; /* 0 until it is read */
	struct buf open; /* the change under way, encoded as it stood at its first listing */
	uint64_t entries;
	bool mixed_scopes;
	struct buf key, value;
};

void change_log_free(struct change_log *log);

/* Adds a listing to the change under way, or else to a new one like `model`. `before` is what it replaces, or NULL. */
int change_log_add(struct change_log *log, struct listing_batch *listing_batch, const struct change_record *model,
		   const struct listing *listing, const struct listing *before, struct error *err);
/* The same for a listing from another host, which joins those that the same command made. */
int change_log_arrival(struct change_log *log, struct listing_batch *listing_batch, const struct listing *listing,
		       const struct listing *before, struct error *err);
/* Ends the change under way, if any, which must be done before the batch is written. `id_r` may be NULL. */
int change_log_end(struct change_log *log, struct listing_batch *listing_batch, uint64_t *id_r, struct error *err);

/* The change that has just been ended. It is valid until the log is used again. */
int change_log_last(const struct change_log *log, struct change_record *record_r, struct error *err);
/* Logs a whole change that makes no listings, and sets its id. */
int change_log_note(struct change_log *log, struct listing_batch *listing_batch, struct change_record *record,
		    struct error *err);

/* Returns 1 to go on, 0 to stop, -1 on error. */
typedef int change_visitor(void *context, const struct change_record *record, struct error *err);

/* Newest first, from the id `from` down. */
int change_log_each(struct store *store, uint64_t from, change_visitor *visit, void *context, struct error *err);
/* Returns 1 with the record, whose slices point into `scratch`; 0 if there is none; -1 on error. */
int change_log_find(struct store *store, uint64_t id, struct buf *scratch, struct change_record *record_r,
		    struct error *err);

/* What a change did to one entry. */
struct change_step {
	struct listing after; /* without its author, host name and reason, which the change has */
	struct listing before;
	bool has_before;
};

typedef int change_step_visitor(void *context, const struct change_step *step, struct error *err);

void change_step_encode(struct buf *out, const struct change_step *step);
int change_step_decode(struct slice bytes, struct change_step *step_r, struct error *err);
/* In the order of their listings' row keys, from `first` to `last`. Either may be empty, and then sets no bound. */
int change_log_each_step(struct store *store, uint64_t id, struct slice first, struct slice last,
			 change_step_visitor *visit, void *context, struct error *err);

/* Deletes what was logged before that time. */
int change_log_trim(struct store *store, uint64_t before, struct error *err);
