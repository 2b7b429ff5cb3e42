/* Replaces runs of a bulk family with others that have the same keys. */
#pragma once

#include "store/store.h"

/*
 * Is shown a run, and how many lie beneath it. Returns 0 to keep it, 1 once it has built a replacement at `path`, or
 * -1.
 */
typedef int run_rewriter(void *context, struct run *run, size_t height, const char *path, struct error *err);

/*
 * Shows each run of each version once, and puts each replacement in every version that had the run, whose files are
 * then gone. The family must not be changed meanwhile.
 */
int store_rewrite_runs(struct store *store, const char *family, run_rewriter *rewrite, void *context,
		       struct error *err);
