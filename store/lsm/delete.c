/* Deleting by prefix: the manifest hides the cells at once, and lsm_reclaim() then takes them off the disk. */
#include "store/lsm/maintenance/background.h"
#include "store/lsm/maintenance/edit.h"

struct deleting {
	struct store *store;
	size_t family;
	struct slice prefix;
};

static int change_deleted(struct tree *next, void *context, struct error *err)
{
	const struct deleting *deleting = context;

	return deletions_add(&next->manifest.families[deleting->family].deletions, deleting->prefix,
			     deleting->store->sequence, err);
}

int store_delete_prefix(struct store *store, unsigned family, struct slice prefix, struct error *err)
{
	int place = lsm_place_of(store, family, err);
	struct deleting deleting = { store, (size_t)place, prefix };

	if (place < 0 || lsm_need_writer(store, err) < 0 ||
	    lsm_edit(store, &(struct edit){ change_deleted, &deleting, .use_reserve = true }, err) < 0)
		return -1;
	lsm_request_compaction(store);
	return 0;
}
