#include "blocklist/lists/backend.h"

#include <stdlib.h>

#include "blocklist/lists/backend_texts.h"
#include "store/bulk/number.h"

static const struct {
	const char *name;
	/* How much of it is warmed in the time that one lookup in the tables takes. */
	uint64_t bytes_per_lookup;
} kinds[BACKEND_KINDS] = {
	[BACKEND_BLOOM] = { "bloom", 4096 },
	[BACKEND_MD5] = { "md5", 1024 },
	[BACKEND_EXACT] = { "exact", 1024 },
};

struct backend {
	atomic_uint holders;
	enum backend_kind kind;
	enum digest_kind digest;
	struct bulk *bulk;
	atomic_bool filled; /* whether the set of its kind may be asked */
	struct digest_set keys;
	struct text_set texts;
};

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
	backend->holders = 1;
	backend->kind = version->backend;
	backend->digest = version->digest;
	backend->bulk = bulk_hold(bulk);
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
	digest_set_free(&backend->keys);
	text_set_free(&backend->texts);
	bulk_release(&backend->bulk);
	free(backend);
}

static int get_batch(struct backend *backend, const struct slice *entries, size_t count, enum mark *marks_r,
		     struct error *err)
{
	bool filled = atomic_load_explicit(&backend->filled, memory_order_acquire);
	struct key128 keys[SET_BATCH];

	if (filled && backend->kind == BACKEND_EXACT) {
		text_set_get(&backend->texts, entries, count, marks_r);
		return 0;
	}
	if (digest_many(backend->digest, entries, count, keys, err) < 0)
		return -1;
	if (!filled)
		return bulk_get(backend->bulk, keys, count, marks_r, err);
	digest_set_get(&backend->keys, keys, count, marks_r);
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
	if (backend->kind == BACKEND_BLOOM)
		return bulk_warm(backend->bulk, stop, err);
	if (backend->filled)
		return 0;

	int result = backend->kind == BACKEND_MD5 ? digest_set_fill(&backend->keys, backend->bulk, stop, err)
						  : text_set_fill(&backend->texts, backend->bulk, stop, err);

	backend->filled = result == 0;
	return result < 0 && err->code != ECANCELED ? -1 : 0;
}

bool backend_is_warm(const struct backend *backend)
{
	return backend->kind == BACKEND_BLOOM ? bulk_is_warm(backend->bulk) : backend->filled;
}

uint64_t backend_memory(const struct backend *backend)
{
	struct run_stats stats;

	bulk_get_stats(backend->bulk, &stats);
	if (backend->kind == BACKEND_BLOOM)
		return stats.filter_bytes + stats.index_bytes;
	return backend->kind == BACKEND_MD5 ? digest_set_memory(&stats) : text_set_memory(&stats);
}

bool backend_warming_repays(const struct backend *backend, uint64_t lookups)
{
	return backend_memory(backend) / kinds[backend->kind].bytes_per_lookup < lookups;
}
