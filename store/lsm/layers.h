/* The store at one moment: a manifest, with its tables open and its MemStores. Never changed once readers can see it.
 */
#pragma once

#include "store/lsm/cells/memstore.h"
#include "store/lsm/files/manifest.h"
#include "store/lsm/table/table.h"

struct family_layers {
	struct memstore *active; /* what the active WAL holds */
	struct memstore *frozen; /* what the frozen WAL holds, until it is flushed; else NULL */
	struct table **tables; /* as the manifest lists them */
};

struct layers {
	_Atomic unsigned holders;
	struct manifest manifest;
	struct family_layers families[FAMILIES_MAX];
};

/* A copy of the manifest, with the same MemStores and no tables yet. NULL gives empty layers. */
int layers_create(const struct layers *model, struct layers **layers_r, struct error *err);
struct layers *layers_hold(struct layers *layers);
void layers_release(struct layers **layers);

/* NULL if the family has no table of that number. */
struct table *layers_find_table(const struct layers *layers, size_t family, uint64_t number);
/* Adds a cursor for the MemStore, which may be NULL, to a merged one. */
int layers_merge_memstore(struct cell_cursor *merged, struct memstore *memstore, struct error *err);
int layers_merge_table(struct cell_cursor *merged, struct table *table, bool cached, struct error *err);
