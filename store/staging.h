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

/* For the store's writer */

/* Where the run of that id stands. Anything but an id is refused, so that a caller cannot name a path. */
int staging_find_run(const char *dir, const char *id, char path_r[PATH_MAX], struct error *err);
/* Removes the staging folders that nobody holds, as far as it can. */
void staging_clear(struct env *env, const char *dir);
