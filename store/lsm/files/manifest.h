/* The manifest: which files make up the store. It is replaced whole. See docs/formats/manifest.md. */
#pragma once

#include "store/lsm/table/info.h"
#include "store/store.h"

struct manifest_family {
	char name[FAMILY_NAME_MAX + 1];
	struct table_info *tables; /* oldest first: each holds only writes that came after those of the one before */
	size_t table_count;
};

struct run_info {
	uint64_t number, bytes;
};

struct run_list {
	struct run_info *runs; /* oldest first */
	size_t count;
};

struct manifest_bulk {
	char name[FAMILY_NAME_MAX + 1];
	uint64_t generation;
	struct buf note;
	struct run_list current, previous;
	bool has_previous;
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
};

void manifest_encode(const struct manifest *manifest, struct buf *out);
/* Errors name the path. The caller frees the manifest even after a failure, here and in manifest_copy(). */
int manifest_decode(struct slice bytes, const char *path, struct manifest *manifest_r, struct error *err);
int manifest_copy(const struct manifest *manifest, struct manifest *copy_r, struct error *err);
void manifest_free(struct manifest *manifest);
void manifest_bulk_free(struct manifest_bulk *bulk);

/*
 * Makes the directory's new files durable, and then the manifest. If it fails with `*in_doubt_r` set, a power cut may
 * leave either manifest.
 */
int manifest_save(struct env *env, const char *dir, const struct manifest *manifest, bool *in_doubt_r,
		  struct error *err);

int manifest_check_name(const char *family, struct error *err);
bool manifest_names_file(const struct manifest *manifest, uint64_t number);
/* The run's place in the list, or the list's count. */
size_t run_list_find(const struct run_list *list, uint64_t number);
/* Puts the `added` tables in the place of `removed` others. */
int manifest_splice_tables(struct manifest_family *family, size_t first, size_t removed,
			   const struct table_info *tables, size_t added, struct error *err);
