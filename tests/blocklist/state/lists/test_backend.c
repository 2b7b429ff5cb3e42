#include <stdio.h>

#include "base/units.h"
#include "blocklist/state/lists/backend.h"
#include "blocklist/state/lists/feed.h"
#include "blocklist/state/lists/set.h"
#include "store/bulk/build/builder.h"
#include "tests/support/unit.h"

#define ENTRIES 3000
#define LAYERS 2

struct feed {
	char spellings[ENTRIES][32];
	struct slice entries[ENTRIES];
	enum key_state states[ENTRIES];
	struct read_counters counters;
	struct run *runs[LAYERS];
};

static void add_layer(struct feed *feed, const char *path, enum digest_kind digest, bool keep_text, size_t layer)
{
	struct builder_options options = { MIB, 1, 0.01, .keep_text = keep_text };
	struct builder_result result;
	struct builder *builder;
	struct error err;
	uint64_t seed = layer;

	assert_ok(builder_create(env_system(), path, &options, &builder, &err));
	for (size_t i = 0; i < ENTRIES; i++) {
		enum key_state state = (enum key_state)random_below(&seed, 4);
		struct key128 key;
		char spelling[64];

		if (state == KEY_ABSENT)
			continue;
		assert_ok(digest_many(digest, &feed->entries[i], 1, &key, &err));
		/* Some texts carry an action, and some of the first layer's have been erased. */
		snprintf(spelling, sizeof(spelling), "%s%s", !layer && i % 50 < 2 ? "" : feed->spellings[i],
			 i % 2 ? "\tREJECT" : "");

		struct slice text = slice_of(spelling);

		assert_ok(builder_add(builder, 0, &key, &text, 1, state, &err));
		feed->states[i] = state == KEY_DELETED ? KEY_ABSENT : state;
	}
	assert_ok(builder_finish(builder, &result, &err));
	builder_destroy(&builder);
	assert_ok(run_open(env_system(), path, NULL, &feed->counters, &feed->runs[layer], &err));
	assert_ok(env_remove(env_system(), path, &err));
}

static struct feed *feed_create(const char *folder, enum digest_kind digest, bool keep_text)
{
	struct feed *feed = calloc(1, sizeof(*feed));

	require(feed);
	for (size_t i = 0; i < ENTRIES; i++) {
		snprintf(feed->spellings[i], sizeof(feed->spellings[i]), "user%zu@example.com", i);
		feed->entries[i] = slice_of(feed->spellings[i]);
	}
	for (size_t layer = 0; layer < LAYERS; layer++)
		add_layer(feed, folder, digest, keep_text, layer);
	return feed;
}

static void feed_destroy(struct feed *feed)
{
	for (size_t layer = 0; layer < LAYERS; layer++)
		run_release(&feed->runs[layer]);
	free(feed);
}

static struct backend *backend_of(struct feed *feed, size_t layers, enum backend_kind kind, enum digest_kind digest)
{
	struct backend *backend;
	struct bulk *bulk;
	struct error err;

	assert_ok(bulk_create(feed->runs, layers, &bulk, &err));
	assert_ok(backend_create(&(struct feed_version){ kind, digest }, bulk, &backend, &err));
	bulk_release(&bulk);
	return backend;
}

/* Returns how many blocks that took. */
static uint64_t assert_states(struct backend *backend, struct feed *feed)
{
	enum key_state states[ENTRIES];
	struct error err;

	feed->counters.block_reads = 0;
	assert_ok(backend_get(backend, feed->entries, ENTRIES, states, &err));
	assert_memory_equal(states, feed->states, sizeof(states));
	return feed->counters.block_reads;
}

static void assert_cold_and_warm_agree(struct backend *backend, struct feed *feed, bool reads_when_warm)
{
	atomic_bool stop = true;
	struct error err;

	assert_ok(backend_warm(backend, &stop, &err));
	assert_false(backend_is_warm(backend));

	uint64_t cold_reads = assert_states(backend, feed);

	assert_ok(backend_warm(backend, NULL, &err));
	assert_true(backend_is_warm(backend));
	assert_in_range(assert_states(backend, feed), reads_when_warm, reads_when_warm ? cold_reads - 1 : 0);
}

static void all_give_the_same_states(void **state)
{
	for (enum digest_kind digest = DIGEST_MD5; digest <= DIGEST_SHA1; digest++) {
		uint64_t memory[BACKEND_KINDS];

		for (enum backend_kind kind = 0; kind < BACKEND_KINDS; kind++) {
			struct feed *feed = feed_create(*state, digest, true);
			struct backend *backend = backend_of(feed, LAYERS, kind, digest);

			assert_cold_and_warm_agree(backend, feed, kind == BACKEND_BLOOM || kind == BACKEND_RIBBON);
			assert_false(backend_warming_repays(backend, 1));
			assert_true(backend_warming_repays(backend, ENTRIES));
			memory[kind] = backend_memory(backend);
			backend_release(&backend);
			feed_destroy(feed);
		}
		assert_true(memory[BACKEND_EXACT] > memory[BACKEND_MD5]);
		assert_true(memory[BACKEND_MD5] > 5 * memory[BACKEND_BLOOM]);
	}
}

static void an_append_keeps_the_older_sets(void **state)
{
	struct feed *feed = feed_create(*state, DIGEST_MD5, true);
	struct error err;

	for (enum backend_kind kind = BACKEND_MD5; kind <= BACKEND_EXACT; kind++) {
		struct backend *before = backend_of(feed, 1, kind, DIGEST_MD5);
		struct backend *after = backend_of(feed, LAYERS, kind, DIGEST_MD5);
		struct backend *undone = backend_of(feed, 1, kind, DIGEST_MD5);
		struct backend *other =
			backend_of(feed, 1, kind == BACKEND_MD5 ? BACKEND_EXACT : BACKEND_MD5, DIGEST_MD5);
		uint64_t cold_reads = assert_states(after, feed);

		assert_ok(backend_warm(before, NULL, &err));
		backend_inherit(after, before);
		backend_release(&before);
		assert_false(backend_is_warm(after));
		assert_in_range(assert_states(after, feed), 1, ENTRIES);
		assert_true(cold_reads > ENTRIES);
		assert_ok(backend_warm(after, NULL, &err));
		assert_int_equal(assert_states(after, feed), 0);

		backend_inherit(undone, after);
		backend_inherit(other, after);
		assert_true(backend_is_warm(undone));
		assert_false(backend_is_warm(other));
		backend_release(&after);
		backend_release(&undone);
		backend_release(&other);
	}
	feed_destroy(feed);
}

static atomic_bool interrupted;
static uint64_t items_added;

static int add_and_interrupt(void *memory, const struct bulk_item *item, struct error *err)
{
	interrupted = ++items_added % 100 == 0;
	return digest_set_type.add(memory, item, err);
}

static void a_stopped_set_goes_on_where_it_was(void **state)
{
	struct feed *feed = feed_create(*state, DIGEST_MD5, false);
	struct set_type type = digest_set_type;
	AUTO(set_release) struct set *set = NULL;
	struct run_stats stats;
	struct error err;

	type.add = add_and_interrupt;
	run_get_stats(feed->runs[0], &stats);
	assert_ok(set_create(&type, feed->runs[0], &set, &err));
	for (uint64_t turn = 0; turn <= stats.keys / 100; turn++) {
		assert_false(set_is_filled(set));
		interrupted = false;
		assert_ok(set_fill(set, &interrupted, &err));
	}
	assert_true(set_is_filled(set));
	assert_int_equal(items_added, stats.keys);
	feed_destroy(feed);
}

static void an_empty_feed_holds_nothing(void **state)
{
	struct feed *feed = feed_create(*state, DIGEST_MD5, true);
	struct error err;

	memset(feed->states, 0, sizeof(feed->states));
	for (enum backend_kind kind = 0; kind < BACKEND_KINDS; kind++) {
		struct backend *backend = backend_of(feed, 0, kind, DIGEST_MD5);

		assert_ok(backend_warm(backend, NULL, &err));
		assert_int_equal(assert_states(backend, feed), 0);
		backend_release(&backend);
	}
	feed_destroy(feed);
}

static void exact_without_text_stays_with_the_tables(void **state)
{
	struct feed *feed = feed_create(*state, DIGEST_MD5, false);
	struct backend *backend = backend_of(feed, LAYERS, BACKEND_EXACT, DIGEST_MD5);
	struct error err;

	assert_fails_with(backend_warm(backend, NULL, &err), "without its text");
	assert_true(assert_states(backend, feed) > 0);
	backend_release(&backend);
	feed_destroy(feed);
}

static void names_go_both_ways(void **state)
{
	enum backend_kind named;
	struct error err;

	for (enum backend_kind kind = 0; kind < BACKEND_KINDS; kind++) {
		assert_ok(backend_from_name(slice_of(backend_name(kind)), &named, &err));
		assert_int_equal(named, kind);
	}
	assert_fails_with(backend_from_name(slice_of("cdb"), &named, &err), "'cdb'; use bloom");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(all_give_the_same_states),
		scratch_test(an_append_keeps_the_older_sets),
		scratch_test(a_stopped_set_goes_on_where_it_was),
		scratch_test(an_empty_feed_holds_nothing),
		scratch_test(exact_without_text_stays_with_the_tables),
		cmocka_unit_test(names_go_both_ways),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
