/*
 * A run's texts in their own order, in files beside its tables: one for each of a few parts, so that every core can
 * sort one. The files only save time. Where one is missing or damaged, the same bytes are made in memory. See
 * docs/formats/text-index.md.
 */
#pragma once

#include "store/bulk/bulk.h"

/* Writes the files for a finished run, but for a part whose sorting would take more than a thread's share of memory. */
int text_index_write(struct env *env, const char *run_path, uint64_t memory, unsigned threads, struct error *err);

/* 0 for a run that has no text. */
size_t text_index_parts(const struct run *run);

/* A reader of one part. */
struct text_index;

/* Starts at the first text that is not below `from`. It holds the run. */
int text_index_open(struct env *env, struct run *run, size_t part, struct slice from, struct text_index **index_r,
		    struct error *err);
void text_index_close(struct text_index **index);

/* Returns 1 for the text of a listed or excepted key, valid until the next call; 0 at the end; -1 on error. */
int text_index_next(struct text_index *index, struct slice *text_r, enum key_state *state_r, struct error *err);

/* How many of the part's listed and excepted keys have no text. */
uint64_t text_index_missing(const struct text_index *index);
