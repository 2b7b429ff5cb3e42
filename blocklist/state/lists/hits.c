#include "blocklist/state/lists/hits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/queue.h"
#include "base/units.h"
#include "blocklist/config/config.h"
#include "blocklist/state/lists/cells.h"

#define CAPACITY (4 * MIB)
#define GATHER (500 * MILLISECOND)
#define SYNC_INTERVAL (30 * SECOND)

struct hits {
	struct store *store;
	struct env *env;
	struct queue *queue;
	uint64_t next_sync;
	bool failing;
};

/* The list's name, a NUL and a hash: a feed that keeps no text does not give its entries away here. */
struct hit_key {
	char bytes[LIST_NAME_MAX + 1 + 16];
};

static struct slice make_key(struct hit_key *key, const char *list, struct slice scope, struct slice entry)
{
	uint64_t seed = checksum(scope.data, scope.len, 0);
	size_t len = strnlen(list, LIST_NAME_MAX);

	memcpy(key->bytes, list, len);
	key->bytes[len] = '\0';
	save_le64(key->bytes + len + 1, checksum(entry.data, entry.len, seed));
	save_le64(key->bytes + len + 9, checksum(entry.data, entry.len, ~seed));
	return slice_make(key->bytes, len + 17);
}

static struct hit_count decode_count(struct slice bytes)
{
	struct decoder in = { bytes };
	uint64_t count = decode_varint(&in);

	return (struct hit_count){ count, decode_varint(&in) };
}

static int read_count(struct snapshot *snapshot, struct slice key, struct buf *value, struct hit_count *count_r,
		      struct error *err)
{
	int found = snapshot_get(snapshot, FAMILY_HITS, key, value, err);

	*count_r = decode_count(found > 0 ? buf_slice(value) : slice_of(""));
	return found < 0 ? -1 : 0;
}

static int compare_keys(const void *a, const void *b)
{
	return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

static int add_up(struct hits *hits, struct slice *keys, size_t count, struct error *err)
{
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	AUTO(batch_free) struct batch batch = { 0 };
	AUTO(buf_free) struct buf value = { 0 };
	uint64_t now = env_now(hits->env);
	bool sync = env_monotonic(hits->env) >= hits->next_sync;

	if (snapshot_take(hits->store, &snapshot, err) < 0)
		return -1;
	qsort(keys, count, sizeof(*keys), compare_keys);
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct hit_count so_far;

		while (end < count && slice_equal(keys[end], keys[first]))
			end++;
		if (read_count(snapshot, keys[first], &value, &so_far, err) < 0)
			return -1;
		buf_clear(&value);
		encode_varint(&value, so_far.count + end - first);
		encode_varint(&value, now);
		if (buf_check(&value, err) < 0)
			return -1;
		batch_put(&batch, FAMILY_HITS, keys[first], buf_slice(&value));
	}
	if (sync)
		hits->next_sync = env_monotonic(hits->env) + SYNC_INTERVAL;
	return store_write(hits->store, &batch, sync, err);
}

static void consume(void *context, struct decoder *items, size_t count)
{
	struct hits *hits = context;
	struct slice *keys = calloc(count, sizeof(*keys));
	struct error err;

	for (size_t i = 0; keys && i < count; i++)
		keys[i] = decode_slice(items);

	bool failed = (keys ? add_up(hits, keys, count, &err) : error_no_memory(&err)) < 0;

	if (failed && !hits->failing)
		log_warning("hits", "hits are not being counted, but mail is not held up: %s", err.text);
	hits->failing = failed;
	free(keys);
}

int hits_start(struct store *store, struct env *env, struct hits **hits_r, struct error *err)
{
	struct hits *hits = malloc(sizeof(*hits));

	if (!hits)
		return error_no_memory(err);
	*hits = (struct hits){ store, env };
	if (queue_start(&(struct queue_options){ "hits", CAPACITY, GATHER, consume, hits }, &hits->queue, err) < 0) {
		free(hits);
		return -1;
	}
	*hits_r = hits;
	return 0;
}

void hits_stop(struct hits **hits)
{
	if (!*hits)
		return;
	queue_stop(&(*hits)->queue);
	free(*hits);
	*hits = NULL;
}

void hits_count(struct hits *hits, const char *list, struct slice scope, struct slice entry)
{
	struct hit_key key;

	if (hits)
		queue_push(hits->queue, make_key(&key, list, scope, entry));
}

int hits_get(struct snapshot *snapshot, const char *list, struct slice scope, struct slice entry,
	     struct hit_count *count_r, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };
	struct hit_key key;

	return read_count(snapshot, make_key(&key, list, scope, entry), &value, count_r, err);
}

void hits_delete(struct batch *batch, const char *list, struct slice scope, struct slice entry)
{
	struct hit_key key;

	batch_delete(batch, FAMILY_HITS, make_key(&key, list, scope, entry));
}

void hits_drain(struct hits *hits)
{
	if (hits)
		queue_drain(hits->queue, SECOND);
}

struct hit_name hits_name(struct slice scope, struct slice entry)
{
	struct hit_name name;
	struct hit_key key;

	make_key(&key, "", scope, entry);
	snprintf(name.text, sizeof(name.text), "%016" PRIx64 "%016" PRIx64, load_be64(key.bytes + 1),
		 load_be64(key.bytes + 9));
	return name;
}

struct walk {
	size_t prefix_len;
	hit_count_visitor *visit;
	void *context;
};

static int visit_cell(void *context, const struct cell *cell, struct error *err)
{
	const struct walk *walk = context;

	return walk->visit(walk->context, slice_skip(cell->key, walk->prefix_len), decode_count(cell->value), err);
}

int hits_each(struct store *store, const char *list, struct slice from, hit_count_visitor *visit, void *context,
	      struct error *err)
{
	AUTO(buf_free) struct buf start = { 0 };
	struct slice prefix = slice_make(list, strlen(list) + 1);

	buf_append_slice(&start, prefix);
	buf_append_slice(&start, from);
	return buf_check(&start, err) < 0
		       ? -1
		       : cells_each(store, FAMILY_HITS,
				    &(struct scan_range){ .start = buf_slice(&start), .prefix = prefix }, visit_cell,
				    &(struct walk){ prefix.len, visit, context }, err);
}
