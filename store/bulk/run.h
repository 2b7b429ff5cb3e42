/*
 * A run: an immutable folder of fixed-width tables, split by key range, each with its own filter. It describes itself,
 * so it is published by renaming the folder. Safe to read from many threads.
 */
#pragma once

#include "base/env.h"
#include "store/common/cache.h"
#include "store/common/counters.h"
#include "store/common/key128.h"

/* What a run says of a key. Where one input gives a key two states, the greater stands. */
enum key_state { KEY_ABSENT, KEY_LISTED, KEY_EXCEPTED, KEY_DELETED };

/* The longest text that a key may carry. */
#define RUN_TEXT_MAX 2048

struct run;

struct run_stats {
	uint64_t keys, tables, disk_bytes, filter_bytes;
	uint64_t index_bytes; /* what the block indexes take once lookups have read them all */
	uint64_t text_bytes;
};

/*
 * Opens every file, so that the run outlives their deletion, but reads nothing that grows with the keys. ENOENT means
 * that a file has gone, EBADMSG damage, EPROTONOSUPPORT a format from the future.
 * The cache and counters, either of which may be NULL, must outlive the run.
 */
int run_open(struct env *env, const char *path, struct cache *cache, struct read_counters *counters, struct run **run_r,
	     struct error *err);
struct run *run_hold(struct run *run);
void run_release(struct run **held);
/* Whether anyone but the caller holds it. */
bool run_is_shared(const struct run *run);

void run_get_stats(const struct run *run, struct run_stats *stats_r);
/* Random, and the same in a copy. */
uint64_t run_id(const struct run *run);
/* Where it was opened. */
void run_get_folder(const struct run *run, char path_r[PATH_MAX]);
/* Reads every byte. Damage is an error that names the file. */
int run_verify(struct run *run, struct error *err);
/* Writes a checked and synced copy, from the open files, to a folder that it creates. */
int run_copy(struct run *run, const char *path, struct error *err);
