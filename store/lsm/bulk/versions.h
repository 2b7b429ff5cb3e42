/* From the manifest's lists of runs to open versions of bulk families. */
#pragma once

#include "store/lsm/core/state.h"

/* A run that is missing is damage. */
int lsm_open_run(struct store *store, uint64_t number, struct run **run_r, struct error *err);
/* Opens the listed runs, sharing those that `open` has already. That is a version of `open_list`; both may be NULL. */
int lsm_open_version(struct store *store, const struct run_list *list, const struct run_list *open_list,
		     struct bulk *open, struct bulk **bulk_r, struct error *err);
/* Frees an array of versions that ends in NULL. */
void lsm_release_versions(struct bulk ***bulks);
