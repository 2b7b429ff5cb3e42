/* The keys of a load on their way into a run, with their text for as long as that is wanted. */
#pragma once

#include <pthread.h>

#include "store/bulk/build/builder.h"

/* Start with zeros, and set the first four fields. */
struct pending_run {
	const char *path;
	struct builder_options *options; /* borrowed; its `keep_text` is the run's to set */
	bool keeps_text; /* of the entries */
	bool takes_patterns; /* which are stored as text, so the run has room for text in any case */

	pthread_rwlock_t lock; /* is written only to change the builder */
	struct builder *builder; /* NULL once the run is finished */
	struct builder_result built;
	struct key128 *uncounted; /* in order and distinct, once the run is finished */
	size_t uncounted_count, uncounted_capacity;
};

/* Forgets whatever it holds. */
int pending_run_start(struct pending_run *run, struct error *err);
void pending_run_free(struct pending_run *run);

/* These three are safe from many threads. The first is as builder_add(). */
int pending_run_add(struct pending_run *run, unsigned thread, const struct key128 *keys, const struct slice *texts,
		    size_t count, enum key_state state, struct error *err);
/* Notes that a key which was added is no entry in its own right. */
int pending_run_uncount(struct pending_run *run, struct key128 key, struct error *err);
/* Keeps only the keys, from now on and of what it holds. A run that was finished has to be finished again. */
int pending_run_drop_text(struct pending_run *run, struct error *err);

/* Sets `takes_patterns` after the keys have come, which may mean going through them again. */
int pending_run_take_patterns(struct pending_run *run, struct error *err);
int pending_run_finish(struct pending_run *run, struct error *err);
bool pending_run_counts(const struct pending_run *run, struct key128 key);
/* Opens the finished run, as a feed of its own. */
int pending_run_open(const struct pending_run *run, struct bulk **feed_r, struct error *err);
