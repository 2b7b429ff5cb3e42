/* Looks at a rig's files, and meddles with them, behind the store's back. */
#pragma once

#include "tests/store/rigs/rig.h"

/* Steps through the paths that sim_list_files() gave, starting from NULL. */
bool files_next(const struct buf *paths, const char **path);

/* How many of the store's paths hold that text. `first_r`, unless NULL, gets one of them. */
size_t files_count(struct rig *rig, const char *part, char first_r[PATH_MAX]);
uint64_t files_size(struct rig *rig, const char *path);
void files_flip(struct rig *rig, const char *path, uint64_t offset, uint8_t bits);
/* So that a power cut does not undo the meddling. */
void files_sync(struct rig *rig, const char *path);
void files_truncate(struct env *env, const char *path, uint64_t size);
/* A checksum of the names and contents of the store's files whose paths hold that text. */
uint64_t files_fingerprint(struct rig *rig, const char *part);

/* A closed store with tables in every family, both feeds with a previous version, and synced batches in its WAL. */
struct rig *files_make_full_store(uint64_t seed);
