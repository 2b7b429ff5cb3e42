/* The operations behind `store stats` and `store compact`. */
#include "blocklist/service/clock/purge.h"
#include "blocklist/service/core/request.h"

struct figure {
	const char *key;
	uint64_t value;
};

static int set_figures(json_t *row, const struct figure *figures, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (json_object_set_new(row, figures[i].key, json_integer((json_int_t)figures[i].value)) < 0)
			return error_no_memory(err);
	return 0;
}

/* Gives the new row, which `rows` owns, or NULL. */
static json_t *add_row(json_t *rows, const char *family, const char *kind, const struct figure *figures, size_t count,
		       struct error *err)
{
	json_t *row = json_pack("{s:o, s:s}", "family", json_text(slice_of(family)), "kind", kind);

	if (json_array_append_new(rows, row) < 0) {
		(void)error_no_memory(err);
		return NULL;
	}
	return set_figures(row, figures, count, err) < 0 ? NULL : row;
}

static int set_cache(json_t *row, const struct cache_stats *cache, struct error *err)
{
	const struct figure figures[] = {
		{ "cache_bytes", cache->bytes },
		{ "cache_budget_bytes", cache->budget },
		{ "cache_hits", cache->hits },
		{ "cache_misses", cache->misses },
	};

	return row ? set_figures(row, figures, COUNT_OF(figures), err) : -1;
}

static int add_family(json_t *rows, const struct view *view, unsigned family, struct error *err)
{
	struct family_stats stats;

	store_get_stats(view->store, family, &stats);

	const struct figure figures[] = {
		{ "tables", stats.tables },
		{ "disk_bytes", stats.disk_bytes },
		{ "filter_bytes", stats.filter_bytes },
		{ "memstore_bytes", stats.memstore_bytes },
		{ "pending_compaction_bytes", stats.pending_compaction_bytes },
		{ "flushes", stats.flushes },
		{ "flushed_bytes", stats.bytes_flushed },
		{ "compactions", stats.compactions },
		{ "compacted_bytes", stats.bytes_compacted },
	};
	json_t *row = add_row(rows, view->config->families[family].name, "cells", figures, COUNT_OF(figures), err);

	return set_cache(row, &stats.cache, err);
}

static int add_feed(json_t *rows, const struct bulk_family *feed, struct error *err)
{
	const struct error *failure = bulk_failure(feed->current);
	struct run_stats stats;

	bulk_get_stats(feed->current, &stats);

	const struct figure figures[] = {
		{ "tables", stats.tables },
		{ "disk_bytes", stats.disk_bytes },
		{ "filter_bytes", stats.filter_bytes },
		{ "runs", bulk_run_count(feed->current) },
		{ "keys", stats.keys },
		{ "previous_bytes", feed->previous_bytes },
	};
	json_t *row = add_row(rows, feed->name, "feed", figures, COUNT_OF(figures), err);

	if (row && failure && json_object_set_new(row, "failure", json_text(slice_of(failure->text))) < 0)
		return error_no_memory(err);
	return row ? 0 : -1;
}

static int add_feeds(json_t *rows, struct store *store, struct error *err)
{
	struct bulk_family *feeds = NULL;
	struct cache_stats cache;
	size_t count = 0;
	int result = store_list_bulk(store, &feeds, &count, err);

	for (size_t i = 0; result == 0 && i < count; i++)
		result = add_feed(rows, &feeds[i], err);
	bulk_families_free(&feeds, count);
	store_get_bulk_cache_stats(store, &cache);
	return result < 0 ? -1 : set_cache(add_row(rows, "feeds", "cache", NULL, 0, err), &cache, err);
}

static int run_store_stats(struct request *request, struct error *err)
{
	json_t *rows = json_array();

	if (json_object_set_new(request->reply, "families", rows) < 0)
		return error_no_memory(err);

	int result = 0;

	for (unsigned family = 0; result == 0 && family < FAMILIES; family++)
		result = add_family(rows, request->view, family, err);
	return result < 0 ? -1 : add_feeds(rows, db_store(request->service->db), err);
}

static uint64_t table_bytes(struct store *store)
{
	struct family_stats stats;
	uint64_t total = 0;

	for (unsigned family = 0; family < FAMILIES; family++) {
		store_get_stats(store, family, &stats);
		total += stats.disk_bytes;
	}
	return total;
}

static int run_store_compact(struct request *request, struct error *err)
{
	struct store *store = db_store(request->service->db);
	struct error later;
	uint64_t purged = 0;

	if (db_check_writable(request->service->db, err) < 0 || store_flush(store, err) < 0)
		return -1;

	uint64_t before = table_bytes(store);
	int result = purge_run(request->service->db, env_now(db_env(request->service->db)), &purged, err);

	/* A family that is damaged, or too large for the room that is left, does not keep the others from shrinking. */
	for (unsigned family = 0; family < FAMILIES; family++)
		if (store_compact(store, family, result < 0 ? &later : err) < 0)
			result = -1;

	const struct figure figures[] = {
		{ "before_bytes", before },
		{ "after_bytes", table_bytes(store) },
		{ "purged", purged },
	};

	return result < 0 ? -1 : set_figures(request->reply, figures, COUNT_OF(figures), err);
}

const struct request_type store_stats_request = {
	"store-stats", RIGHT_OWNER, COST_LOOKUP, RESULT_OBJECT, NULL, run_store_stats,
};

const struct request_type store_compact_request = {
	"store-compact", RIGHT_OWNER, COST_REWRITE, RESULT_OBJECT, NULL, run_store_compact,
};
