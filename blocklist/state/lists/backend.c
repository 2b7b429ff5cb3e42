#include "blocklist/state/lists/backend.h"

#include <stdlib.h>

#include "blocklist/state/lists/feed.h"
#include "blocklist/state/lists/set.h"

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
	[BACKEND_RIBBON] = { "ribbon", 4096, FILTER_RIBBON },
};

struct backend {
	atomic_uint holders;
	enum backend_kind kind;
	enum digest_kind digest;
	struct bulk *bulk;
	size_t set_count;
	struct set *sets[]; /* one for each run, or none */
};

void backend_choose_build(enum backend_kind kind, struct builder_options *options)
{
	options->filter = backend_filter(kind);
	options->keep_text = backend_keeps_text(kind);
}

enum filter_kind backend_filter(enum backend_kind kind)
{
	return kinds[kind].filter;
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
	return error_set(err, "unknown backend '%.*s'; use bloom, ribbon, md5 or exact", SLICE_ARGS(name));
}

int backend_create(const struct feed_version *version, struct bulk *bulk, struct backend **backend_r, struct error *err)
{
	const struct set_type *type = kinds[version->backend].set;
	size_t set_count = type ? bulk_run_count(bulk) : 0;
	struct backend *backend = calloc(1, sizeof(*backend) + set_count * sizeof(struct set *));

	if (!backend)
		return error_no_memory(err);
	*backend = (struct backend){ 1, version->backend, version->digest, bulk_hold(bulk), set_count };
	for (size_t i = 0; i < set_count; i++) {
		if (set_create(type, bulk_run(bulk, i), &backend->sets[i], err) < 0) {
			backend_release(&backend);
			return -1;
		}
	}
	*backend_r = backend;
	return 0;
}

void backend_inherit(struct backend *backend, const struct backend *earlier)
{
	if (!earlier || earlier->kind != backend->kind)
		return;
	/* A change replaces only the newest runs, so those that stay keep their places. */
	for (size_t i = 0; i < smaller(backend->set_count, earlier->set_count); i++) {
		if (bulk_run(backend->bulk, i) == bulk_run(earlier->bulk, i)) {
			set_release(&backend->sets[i]);
			backend->sets[i] = set_hold(earlier->sets[i]);
		}
	}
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
	for (size_t i = 0; i < backend->set_count; i++)
		set_release(&backend->sets[i]);
	bulk_release(&backend->bulk);
	free(backend);
}

/* As bulk_get(): the newest run that knows an entry decides. */
static int ask_sets(const struct backend *backend, const struct slice *entries, const struct key128 *keys, size_t count,
		    enum key_state *states_r, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		states_r[i] = KEY_ABSENT;
	for (size_t i = backend->set_count; i > 0; i--)
		if (set_get(backend->sets[i - 1], entries, keys, count, states_r, err) < 0)
			return -1;
	for (size_t i = 0; i < count; i++)
		states_r[i] = states_r[i] == KEY_DELETED ? KEY_ABSENT : states_r[i];
	return 0;
}

static bool needs_keys(const struct backend *backend)
{
	for (size_t i = 0; i < backend->set_count; i++)
		if (set_needs_keys(backend->sets[i]))
			return true;
	return !backend->set_count;
}

static int get_batch(struct backend *backend, const struct slice *entries, size_t count, enum key_state *states_r,
		     struct error *err)
{
	struct key128 keys[SET_BATCH];

	if (needs_keys(backend) && digest_many(backend->digest, entries, count, keys, err) < 0)
		return -1;
	return backend->set_count ? ask_sets(backend, entries, keys, count, states_r, err)
				  : bulk_get(backend->bulk, keys, count, states_r, err);
}

int backend_get(struct backend *backend, const struct slice *entries, size_t count, enum key_state *states_r,
		struct error *err)
{
	for (size_t at = 0; at < count; at += SET_BATCH)
		if (get_batch(backend, entries + at, smaller(count - at, SET_BATCH), states_r + at, err) < 0)
			return -1;
	return 0;
}

int backend_get_key(struct backend *backend, struct key128 key, enum key_state *state_r, struct error *err)
{
	return backend->set_count && !backend_keeps_text(backend->kind)
		       ? ask_sets(backend, NULL, &key, 1, state_r, err)
		       : bulk_get(backend->bulk, &key, 1, state_r, err);
}

int backend_warm(struct backend *backend, const atomic_bool *stop, struct error *err)
{
	struct error later;
	int result = 0;

	if (!backend->set_count)
		return bulk_warm(backend->bulk, stop, err);
	/* The newest are the smallest, and every lookup asks them. */
	for (size_t i = backend->set_count; i > 0; i--)
		if (set_fill(backend->sets[i - 1], stop, result < 0 ? &later : err) < 0)
			result = -1;
	return result;
}

bool backend_is_warm(const struct backend *backend)
{
	for (size_t i = 0; i < backend->set_count; i++)
		if (!set_is_filled(backend->sets[i]))
			return false;
	return backend->set_count || bulk_is_warm(backend->bulk);
}

uint64_t backend_memory(const struct backend *backend)
{
	const struct set_type *type = kinds[backend->kind].set;
	uint64_t memory = 0;

	for (size_t i = 0; i < bulk_run_count(backend->bulk); i++) {
		struct run_stats stats;

		run_get_stats(bulk_run(backend->bulk, i), &stats);
		memory += type ? type->memory(&stats) : stats.filter_bytes + stats.index_bytes;
	}
	return memory;
}

bool backend_warming_repays(const struct backend *backend, uint64_t lookups)
{
	return backend_memory(backend) / kinds[backend->kind].bytes_per_lookup < lookups;
}
