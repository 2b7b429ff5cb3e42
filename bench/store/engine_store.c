#include <stdlib.h>

#include "bench/common/measure.h"
#include "bench/store/engine.h"
#include "store/bulk/build/builder.h"
#include "store/staging.h"

struct ours {
	struct store *store;
	const struct config *config;
	const char *dir;
	struct bulk *bulk;
};

void *engine_allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);
	struct error err;

	measure_check(memory ? 0 : error_no_memory(&err), &err);
	return memory;
}

static void *ours_open(const char *dir, const struct config *config)
{
	struct store_options options = { STORE_WRITE, config->families, FAMILIES, config->feed_cache_bytes, true };
	struct ours *ours = engine_allocate(1, sizeof(*ours));
	struct error err;

	*ours = (struct ours){ .config = config, .dir = dir };
	measure_check(store_open(env_system(), dir, &options, &ours->store, &err), &err);
	return ours;
}

static void ours_close(void *db)
{
	struct ours *ours = db;

	bulk_release(&ours->bulk);
	store_close(&ours->store);
	free(ours);
}

static double ours_ingest(void *db, const struct key128 *keys, size_t count)
{
	enum { AT_ONCE = 4096 };
	struct ours *ours = db;
	struct builder_options options = { GIB, 1, ENGINE_FILTER_RATE, ours->config->feed_block_size };
	struct staging *staging;
	struct builder *builder;
	struct builder_result built;
	struct error err;

	measure_check(staging_create(env_system(), ours->dir, &staging, &err), &err);
	measure_check(builder_create(env_system(), staging_run_path(staging), &options, &builder, &err), &err);
	for (size_t at = 0; at < count; at += AT_ONCE) {
		size_t part = count - at < AT_ONCE ? count - at : AT_ONCE;

		measure_check(builder_add(builder, 0, keys + at, NULL, part, KEY_LISTED, &err), &err);
	}
	measure_check(builder_finish(builder, &built, &err), &err);
	builder_destroy(&builder);

	struct bulk_change change = { "feed", BULK_PUBLISH, .staging_id = staging_id(staging) };

	measure_check(store_change_bulk(ours->store, &change, &err), &err);
	staging_destroy(&staging);
	return 0;
}

static void ours_warm(void *db)
{
	struct ours *ours = db;
	struct bulk_family *families;
	struct error err;
	size_t count;

	measure_check(store_list_bulk(ours->store, &families, &count, &err), &err);
	ours->bulk = bulk_hold(families->current);
	bulk_families_free(&families, count);
	measure_check(bulk_warm(ours->bulk, NULL, &err), &err);
}

static bool ours_contains(void *db, struct key128 key)
{
	struct ours *ours = db;
	struct error err;
	enum key_state state;

	measure_check(bulk_get(ours->bulk, &key, 1, &state, &err), &err);
	return state == KEY_LISTED;
}

static void ours_write(void *db, const struct engine_write *writes, size_t count, bool sync)
{
	struct ours *ours = db;
	struct batch batch = { 0 };
	struct error err;

	for (size_t i = 0; i < count; i++)
		batch_put(&batch, writes[i].family, writes[i].key, writes[i].value);
	measure_check(store_write(ours->store, &batch, sync, &err), &err);
	batch_free(&batch);
}

const struct engine engine_store = { "bloomgate", ours_open,     ours_close, ours_ingest,
				     ours_warm,   ours_contains, ours_write };
