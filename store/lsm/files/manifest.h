/* The manifest: which files make up the store. It is replaced whole. See docs/formats/manifest.md. */
#pragma once

#include "store/lsm/cells/deletion.h"
#include "store/lsm/files/table_info.h"
#include "store/store.h"

struct manifest_family {
	char name[FAMILY_NAME_MAX + 1];
	struct table_info *tables; /* oldest first: each holds only writes that came after those of the one before */
	size_t table_count;
	struct deletions deletions; /* until no table or WAL holds a cell that they hide */
};

struct run_info {
	uint64_t number, bytes;
	uint64_t lost_keys; /* that a repair could not save */
};

struct run_list {
	struct run_info *runs; /* oldest first */
	size_t count;
};

struct manifest_bulk {
	char name[FAMILY_NAME_MAX + 1];
	uint64_t generation;
	struct buf note;
	struct run_list versions[1 + PREVIOUS_VERSIONS_MAX]; /* the current one, then the previous ones, newest first */
	size_t version_count;
};

/* { 0 } is that of a store that was never written. It owns all that it points to. */
struct manifest {
	uint64_t id;
	uint64_t next_number; /* for files and generations */
	uint64_t flushed_sequence; /* the writes up to here are in tables, and the later ones in the WALs */
	uint64_t frozen_wal, active_wal; /* 0 for none */
	struct manifest_family families[FAMILIES_MAX]; /* only ever added to, since the WAL names them by place */
	size_t family_count;
	struct manifest_bulk *bulks; /* by name */
	size_t bulk_count;
	uint64_t last_use; /* the latest time that was trusted, to within an hour; 0 if unknown */
};

void manifest_encode(const struct manifest *manifest, struct buf *out);
/* Errors name the path. The caller frees the manifest even after a failure, here and in manifest_copy(). */
int manifest_decode(struct slice bytes, const char *path, struct manifest *manifest_r, struct error *err);
int manifest_copy(const struct manifest *manifest, struct manifest *copy_r, struct error *err);
void manifest_free(struct manifest *manifest);
void manifest_bulk_free(struct manifest_bulk *bulk);

/*
 * Makes the directory's new files durable, and then the manifest and its copy. If it fails with `*in_doubt_r` set, a
 * power cut may leave the old or the new in either.
 */
int manifest_save(struct env *env, const char *dir, const struct manifest *manifest, bool *in_doubt_r,
		  struct error *err);
/* Reads the manifest or its copy, by that name. The caller frees it even after a failure. */
int manifest_read(struct env *env, const char *dir, const char *name, struct manifest *manifest_r, struct error *err);

int manifest_check_name(const char *family, struct error *err);
bool manifest_names_file(const struct manifest *manifest, uint64_t number);
/* The run's place in the list, or the list's count. */
size_t run_list_find(const struct run_list *list, uint64_t number);
/* The first version that has the run, or the count of versions. */
size_t manifest_bulk_find(const struct manifest_bulk *bulk, uint64_t number);
/* Puts another run in the place of that one, in every version. */
void manifest_bulk_replace_run(struct manifest_bulk *bulk, uint64_t number, struct run_info replacement);
/* Gives up all but so many versions. */
void manifest_bulk_keep(struct manifest_bulk *bulk, size_t count);
/* The room that the previous versions take beyond the current one. */
uint64_t manifest_bulk_previous_bytes(const struct manifest_bulk *bulk);
/* Gives up the oldest versions, but never the first previous one, until that room is below the limit. */
void manifest_bulk_limit(struct manifest_bulk *bulk, uint64_t bytes);
/* Puts the `added` tables in the place of `removed` others. */
int manifest_splice_tables(struct manifest_family *family, size_t first, size_t removed,
			   const struct table_info *tables, size_t added, struct error *err);
