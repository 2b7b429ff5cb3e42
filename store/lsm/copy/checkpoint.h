/* The whole of a directory's store at one moment, read afresh and with every file open, whatever its writer does. */
#pragma once

#include "store/lsm/core/state.h"

struct checkpoint_run {
	uint64_t number;
	struct run *run; /* NULL if it could not be opened */
	struct error failure;
};

struct checkpoint {
	struct store *store; /* only read, and keeping every cell of every family */
	struct checkpoint_run *runs; /* of the current and the previous versions, each once */
	size_t run_count;
};

/* The caller closes it even after a failure. */
int checkpoint_open(struct env *env, const char *dir, struct checkpoint *checkpoint_r, struct error *err);
void checkpoint_close(struct checkpoint *checkpoint);
