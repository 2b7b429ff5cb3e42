#pragma once

#include "store/store.h"

/* One durable manifest edit: the staged run takes the place of the run of that number, in every version. */
int lsm_replace_run(struct store *store, const char *family, uint64_t number, const char *staging_id,
		    struct error *err);
