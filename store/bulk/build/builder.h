/* Makes a run from keys in any order: spills by leading bits under a memory cap, then sorts a partition at a time. */
#pragma once

#include "store/bulk/bulk.h"
#include "store/bulk/table_filter.h"

struct builder_options {
	uint64_t memory; /* for all threads together, however many keys come */
	unsigned threads;
	double rate; /* of each table's filter */
	uint32_t block_size; /* 0: 4 KiB */
	bool keep_text;
	enum filter_kind filter;
	const atomic_bool *stop; /* if set, builder_finish() soon fails with ECANCELED; may be NULL */
	_Atomic uint64_t *progress; /* counts the keys that builder_finish() has dealt with; may be NULL */
};

struct builder_result {
	uint64_t keys; /* distinct */
	uint64_t duplicates;
	uint64_t conflicts; /* keys that came with different states */
};

struct builder;

/* Creates the folder, which also takes the spill files. */
int builder_create(struct env *env, const char *path, const struct builder_options *options, struct builder **builder_r,
		   struct error *err);
/* Leaves the folder for its owner to publish or remove. */
void builder_destroy(struct builder **builder);

/* Threads add at the same time, each under its own `producer` below `threads`. `texts` is NULL unless text is kept. */
int builder_add(struct builder *builder, unsigned producer, const struct key128 *keys, const struct slice *texts,
		size_t count, enum key_state state, struct error *err);

/* Sorts and writes on every thread. On success the run is complete and synced, with its folder. */
int builder_finish(struct builder *builder, struct builder_result *result_r, struct error *err);

/*
 * Writes the runs, given oldest first, as one synced run in which the newest state of each key stands. Deleted keys are
 * left out if `bottom` says that no older run lies beneath.
 */
int builder_merge(struct env *env, const char *path, const struct builder_options *options, struct run *const *runs,
		  size_t count, bool bottom, struct error *err);
