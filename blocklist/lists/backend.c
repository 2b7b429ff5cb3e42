#include "blocklist/lists/backend.h"

#include <stdlib.h>

#include "blocklist/lists/feed.h"
#include "blocklist/lists/set.h"

/* A backend with no `set` keeps its runs' filters in memory. */
static const struct {
	const char *name;
	uint64_t bytes_per_lookup; /* how much of it is warmed in the time that one lookup in the tables takes */
	enum filter_kind filter; /* of its runs */
	const struct set_type *set;
} kinds[BACKEND_KINDS] = {
	[BACKEND_BLOOM] = { "bloom", 4096, FILTER_BLOOM },
	[BACKEND_MD5] = { "md5", 1024, FILTER_BLOOM, &digest_set_type },
	[BACKEND_EXACT] = { "exact", 1024, FILTER_BLOOM, &text_set_type },
};

struct backend {
	atomic_uint holders;
	enum backend_kind kind;
	enum digest_kind digest;
	struct bulk *bulk;
	atomic_bool filled; /* whether the set may be asked */
	struct region set;
};

void backend_choose_build(enum backend_kind kind, struct builder_options *options)
{
	options->filter = kinds[kind].filter;
	options->keep_text = backend_keeps_text(kind);
}

bool backend_keeps_text(enum backend_kind kind)
{
	return kinds[kind].set && kinds[kind].set->by_text;
}

const char *backend_name(enum backend_kind kind)
{
	return kinds[kind].name;
}

int backend_from_name(struct slice name, enum backend_kind *kind_r, struct error *err)
{
	for (enum backend_kind kind = 0; kind < BACKEND_KINDS; kind++) {
		if (slice_is_word(name, kinds[kind].name)) {
			*kind_r = kind;
			return 0;
		}
	}
	return error_set(err, "unknown backend '%.*s'; use bloom, md5 or exact", SLICE_ARGS(name));
}

int backend_create(const struct feed_version *version, struct bulk *bulk, struct backend **backend_r, struct error *err)
{
	struct backend *backend = calloc(1, sizeof(*backend));

	if (!backend)
		return error_no_memory(err);
	*backend = (struct backend){ 1, version->backend, version->digest, bulk_hold(bulk) };
	*backend_r = backend;
	return 0;
}

struct backend *backend_hold(struct backend *backend)
{
	atomic_fetch_add(&backend->holders, 1);
	return backend;
}

void backend_release(struct backend **held)
{
	struct backend *backend = *held;

	*held = NULL;
	if (!backend || atomic_fetch_sub(&backend->holders, 1) > 1)
		return;
	region_free(&backend->set);
	bulk_release(&backend->bulk);
	free(backend);
}

static int get_batch(struct backend *backend, const struct slice *entries, size_t count, enum mark *marks_r,
		     struct error *err)
{
	const struct set_type *set =
		atomic_load_explicit(&backend->filled, memory_order_acquire) ? kinds[backend->kind].set : NULL;
	struct key128 keys[SET_BATCH];

	if (!(set && set->by_text) && digest_many(backend->digest, entries, count, keys, err) < 0)
		return -1;
	if (!set)
		return bulk_get(backend->bulk, keys, count, marks_r, err);
	set->get(backend->set.data, entries, keys, count, marks_r);
	return 0;
}

int backend_get(struct backend *backend, const struct slice *entries, size_t count, enum mark *marks_r,
		struct error *err)
{
	for (size_t at = 0; at < count; at += SET_BATCH)
		if (get_batch(backend, entries + at, smaller(count - at, SET_BATCH), marks_r + at, err) < 0)
			return -1;
	return 0;
}

int backend_warm(struct backend *backend, const atomic_bool *stop, struct error *err)
{
	const struct set_type *set = kinds[backend->kind].set;

	if (!set)
		return bulk_warm(backend->bulk, stop, err);
	if (backend->filled)
		return 0;
	if (region_create(&backend->set, SET_HEAD + backend_memory(backend), true, err) == 0 &&
	    set->fill(backend->set.data, backend->bulk, stop, err) == 0)
		backend->filled = true;
	else
		region_free(&backend->set);
	return backend->filled || err->code == ECANCELED ? 0 : -1;
}

bool backend_is_warm(const struct backend *backend)
{
	return kinds[backend->kind].set ? backend->filled : bulk_is_warm(backend->bulk);
}

uint64_t backend_memory(const struct backend *backend)
{
	struct run_stats stats;

	bulk_get_stats(backend->bulk, &stats);
	return kinds[backend->kind].set ? kinds[backend->kind].set->memory(&stats)
					: stats.filter_bytes + stats.index_bytes;
}

bool backend_warming_repays(const struct backend *backend, uint64_t lookups)
{
	return backend_memory(backend) / kinds[backend->kind].bytes_per_lookup < lookups;
}
