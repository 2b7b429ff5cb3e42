/* A locked folder in the store's directory, where a run is built without the writer. */
#pragma once

#include "base/env.h"

struct staging;

/* Creates the store's directory if need be, and first clears the staging folders that nobody holds. */
int staging_create(struct env *env, const char *dir, struct staging **staging_r, struct error *err);
/* Removes the folder and what is left in it. */
void staging_destroy(struct staging **staging);

const char *staging_id(const struct staging *staging);
/* The folder, for scratch files. */
const char *staging_path(const struct staging *staging);
/* Where, inside it, the run to be published must be built. */
const char *staging_run_path(const struct staging *staging);
