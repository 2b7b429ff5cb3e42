/* Getting past damage: repairing a store, and backing one up without what is damaged. */
#pragma once

#include "store/store.h"

/* How the name of a repair's folder begins. */
#define DAMAGED_PREFIX "damaged-"

/* One damaged file. All of it is valid only during the report. */
struct store_loss {
	const char *file; /* within the directory */
	const char *family; /* NULL for a WAL or a manifest */
	const struct error *cause;
	uint64_t lost; /* keys; for a WAL, changes; for a bulk family's current version, what `amend_note` says */
	bool lost_more; /* perhaps, since there is no telling how much the file held */
	bool in_bulk;
	bool in_previous; /* only previous versions had it. If anything is lost, they are given up with the older. */
	struct slice after, before; /* a table's keys on either side of what is lost; empty at its ends */
};

struct repair_options {
	const struct family_options *families;
	size_t family_count;
	/* Sets of those, as 1 << index. */
	uint32_t vital; /* one flipped bit in a block of theirs is searched for, which is slow */
	uint32_t expendable; /* a loss in any other gives the store a new id, as a restore does */
	bool dry_run;
	/* Of the bulk family with that note: the rate for its filters, and whether it is vital. NULL gives 1% and no.
	 */
	void (*describe)(struct slice note, double *rate_r, bool *vital_r);
	/*
	 * Rewrites the note of a bulk family whose current version has lost keys, and turns their count into that of
	 * what its owner counts. `left` is that version, for cursors that pass damage. It may be NULL.
	 */
	int (*amend_note)(struct buf *note, struct bulk *left, uint64_t *lost, struct error *err);
	void (*report)(void *context, const struct store_loss *loss);
	void *context;
};

/*
 * Replaces each damaged file with what can be read of it, in one manifest edit, and moves it to a new folder in the
 * directory, whose path is left in `folder_r`. Returns how many were damaged, or -1. It takes the writer's lock.
 * A directory that holds no store is ENOENT.
 */
int store_repair(struct env *env, const char *dir, const struct repair_options *options, char folder_r[PATH_MAX],
		 struct error *err);

struct backup_options {
	uint32_t expendable; /* the families, as 1 << index, whose damaged tables are left out */
	/* Hears of those, and of damaged previous versions. It may be NULL. */
	void (*left_out)(void *context, const char *family, const struct error *damage);
	void *context;
};

/* As store_backup(). */
int store_backup_with(struct store *store, const char *dir, const struct backup_options *options, struct error *err);
