/* The one way in which the set of files changes: a new manifest is made durable, and only then shown to readers. */
#pragma once

#include "store/lsm/core/state.h"

struct edit {
	/* Changes the manifest and the MemStores of a copy of the tree. It may be NULL. */
	int (*change)(struct tree *next, void *context, struct error *err);
	void *context;
	/* If the bulk families change, their new versions. A successful edit leaves the old ones here. */
	struct bulk **bulks;
	bool use_reserve;
};

/* After a failure the store is as it was, and the edit's new files must be left to lsm_delete_obsolete(). */
int lsm_edit(struct store *store, struct edit *edit, struct error *err);
/* Makes sure that a power cut would leave the manifest that is in memory. */
int lsm_secure_manifest(struct store *store, struct error *err);
/* Saves the manifest if its time of last use is out of date. */
int lsm_note_use(struct store *store, struct error *err);

/* Gives the tree the tables of their manifest: those of `before`, which may be NULL, or newly opened ones. */
int lsm_open_tables(struct store *store, struct tree *tree, const struct tree *before, struct error *err);
