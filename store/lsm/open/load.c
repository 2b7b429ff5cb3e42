#include "store/lsm/open/load.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/lsm/bulk/versions.h"
#include "store/lsm/files/layout.h"
#include "store/lsm/maintenance/clock.h"
#include "store/lsm/maintenance/edit.h"

#define DEFAULT_BLOCK_BYTES (64 * KIB)
#define DEFAULT_CACHE_BYTES (8 * MIB)
#define DEFAULT_MEMSTORE_BYTES (4 * MIB)
#define BLOCK_BYTES_MAX (64 * MIB)

static uint64_t or_default(uint64_t setting, uint64_t fallback)
{
	return setting ? setting : fallback;
}

uint32_t family_block_size(const struct family_options *options)
{
	return (uint32_t)smaller(or_default(options->block_size, DEFAULT_BLOCK_BYTES), BLOCK_BYTES_MAX);
}

static void tune_family(struct family_state *family, const struct family_options *options)
{
	family->block_size = family_block_size(options);
	family->versions = (uint32_t)or_default(options->versions, 1);
	family->filter_prefix = options->filter_prefix;
	family->low_filter_rate = options->low_filter_rate;
	family->memstore_bytes = or_default(options->memstore_bytes, DEFAULT_MEMSTORE_BYTES);
	family->time_to_live = options->time_to_live;
	cache_set_budget(family->cache, or_default(options->cache_bytes, DEFAULT_CACHE_BYTES));
}

void store_tune(struct store *store, const struct store_options *options)
{
	for (size_t i = 0; i < options->family_count && i < store->given_count; i++)
		tune_family(&store->families[store->places[i]], &options->families[i]);
	cache_set_budget(store->bulk_cache, or_default(options->bulk_cache_bytes, DEFAULT_CACHE_BYTES));
}

/* Finds the family in the manifest, or adds it there. */
static int place_family(struct store *store, const char *name, struct error *err)
{
	struct manifest *manifest = &store->tree->manifest;
	size_t place = 0;

	if (manifest_check_name(name, err) < 0)
		return -1;
	while (place < manifest->family_count && strcmp(manifest->families[place].name, name) != 0)
		place++;
	if (place == FAMILIES_MAX)
		return error_code(err, EINVAL, "a store has at most %d families of cells", FAMILIES_MAX);
	if (memchr(store->places, (int)place, store->given_count))
		return error_code(err, EINVAL, "the family %s is given twice", name);
	if (place == manifest->family_count) {
		slice_copy(slice_of(name), manifest->families[manifest->family_count++].name, FAMILY_NAME_MAX + 1);
		store->unsettled = true;
	}
	store->places[store->given_count++] = (uint8_t)place;
	return 0;
}

static int set_up_families(struct store *store, const struct store_options *options, struct error *err)
{
	static const struct family_options keep_all = { .versions = UINT32_MAX };

	for (size_t i = 0; i < options->family_count; i++)
		if (place_family(store, options->families[i].name, err) < 0)
			return -1;
	store->family_count = store->tree->manifest.family_count;
	for (size_t i = 0; i < store->family_count; i++) {
		if (cache_create(0, &store->families[i].cache, err) < 0)
			return -1;
		tune_family(&store->families[i], &keep_all);
	}
	if (cache_create(0, &store->bulk_cache, err) < 0)
		return -1;
	store_tune(store, options);
	return 0;
}

static int open_bulks(struct store *store, struct error *err)
{
	const struct manifest *manifest = &store->tree->manifest;
	struct error cause;

	store->bulks = calloc(manifest->bulk_count + 1, sizeof(*store->bulks));
	if (!store->bulks)
		return error_no_memory(err);
	for (size_t i = 0; i < manifest->bulk_count; i++) {
		if (lsm_open_version(store, &manifest->bulks[i].versions[0], NULL, NULL, &store->bulks[i], &cause) == 0)
			continue;
		if (cause.code == ENOMEM)
			return error_no_memory(err);
		if (bulk_create_broken(&cause, &store->bulks[i], err) < 0)
			return -1;
	}
	return 0;
}

int lsm_load(struct store *store, const struct store_options *options, struct slice manifest, struct error *err)
{
	char path[PATH_MAX];

	if (tree_create(NULL, &store->tree, err) < 0 || path_format(path, err, "%s/" MANIFEST_NAME, store->dir) < 0)
		return -1;
	store->tree->manifest.next_number = 1;
	if (manifest.len && manifest_decode(manifest, path, &store->tree->manifest, err) < 0)
		return -1;
	store->next_number = store->tree->manifest.next_number;
	/* The replay comes last: it is the slow part, and until a file is open a writer may delete it. */
	if (set_up_families(store, options, err) < 0 || lsm_open_tables(store, store->tree, NULL, err) < 0 ||
	    open_bulks(store, err) < 0)
		return -1;
	if (lsm_replay(store, err) < 0)
		return -1;
	lsm_start_clock(store);
	return 0;
}

bool lsm_has_gaps(const struct store *store)
{
	const struct tree *tree = store->tree;

	for (size_t i = 0; i < store->family_count; i++)
		for (size_t j = 0; j < tree->manifest.families[i].table_count; j++)
			if (table_is_damaged(tree->families[i].tables[j]))
				return true;
	for (size_t i = 0; i < tree->manifest.bulk_count; i++)
		if (bulk_failure(store->bulks[i]))
			return true;
	return false;
}
