/* One version of a bulk family: an immutable list of runs, of which the newest wins. Safe from many threads. */
#pragma once

#include "store/bulk/run.h"

struct bulk;

/* Holds each run. They come oldest first. */
int bulk_create(struct run *const *runs, size_t count, struct bulk **bulk_r, struct error *err);
/* A version whose runs could not be opened: every read gives that error. */
int bulk_create_broken(const struct error *cause, struct bulk **bulk_r, struct error *err);
struct bulk *bulk_hold(struct bulk *bulk);
void bulk_release(struct bulk **held);

/* NULL unless it is broken. */
const struct error *bulk_failure(const struct bulk *bulk);
/* Fails with that error, if there is one. */
int bulk_check(const struct bulk *bulk, struct error *err);
size_t bulk_run_count(const struct bulk *bulk);
struct run *bulk_run(const struct bulk *bulk, size_t index);
/* Summed over the runs. */
void bulk_get_stats(const struct bulk *bulk, struct run_stats *stats_r);

/*
 * Gives KEY_LISTED, KEY_EXCEPTED or KEY_ABSENT for each key, asking the filters that are in memory first, with
 * prefetching. If any key fails, so does the call.
 */
int bulk_get(struct bulk *bulk, const struct key128 *keys, size_t count, enum key_state *states_r, struct error *err);
/* Returns the same for one key, or -1, and appends its text, if the newest run that has the key keeps text. */
int bulk_get_text(struct bulk *bulk, struct key128 key, struct buf *text, struct error *err);

/*
 * Reads the filters into memory, beside lookups, until done or `*stop` (which may be NULL) is set. A damaged filter is
 * an error, but the others are still read, and lookups in its range go to the table. Stopping is no error.
 */
int bulk_warm(struct bulk *bulk, const atomic_bool *stop, struct error *err);
bool bulk_is_warm(const struct bulk *bulk);

struct bulk_item {
	struct key128 key;
	enum key_state state;
	struct slice text; /* empty unless the run keeps text; valid until the next item */
	size_t run; /* from a cursor: the index of the run that it is in */
};

/* Goes through the keys in force, in order, past the cache. */
struct bulk_cursor;

int bulk_cursor_open(struct bulk *bulk, struct bulk_cursor **cursor_r, struct error *err);
/* Before the first item: damaged blocks are passed over, and the first is reported. Its `code` must start as 0. */
void bulk_cursor_pass_damage(struct bulk_cursor *cursor, struct error *damage);
/* Returns 1 for an item, 0 at the end, -1 on error. */
int bulk_cursor_next(struct bulk_cursor *cursor, struct bulk_item *item_r, struct error *err);
void bulk_cursor_close(struct bulk_cursor **cursor);

/* Shows each item that a cursor would give, but counts no reads. Fails with ECANCELED once `*stop` is set. */
typedef int bulk_visitor(void *context, const struct bulk_item *item, struct error *err);
int bulk_visit(struct bulk *bulk, const atomic_bool *stop, bulk_visitor *visit, void *context, struct error *err);
/* As bulk_visit(), but it also shows the keys whose newest state is KEY_DELETED. */
int bulk_visit_all(struct bulk *bulk, const atomic_bool *stop, bulk_visitor *visit, void *context, struct error *err);

/* Some neighbouring tables of a run, so that threads can read it side by side. It borrows the run. */
struct run_range {
	struct run *run;
	size_t first, end;
	uint64_t keys, text_bytes;
};

/* The range with that number, from 0, when the run is cut into `count` of about as many tables each. */
struct run_range run_range(struct run *run, size_t number, size_t count);
/* Shows its keys in order, deleted ones too. */
int run_range_visit(struct run_range range, bulk_visitor *visit, void *context, struct error *err);
