#include "base/units.h"
#include "store/bulk/contents.h"
#include "tests/support/runs.h"
#include "tests/support/unit.h"

static const struct builder_options roomy = { GIB, 1, 0.01 };
static const char *const file_names[] = { RUN_CONTENTS_FILE, RUN_TABLES_FILE };

struct path {
	char text[PATH_MAX];
};

static struct path within(const char *folder, const char *name)
{
	struct path path = { 0 };
	struct error err;

	assert_ok(path_format(path.text, &err, "%s/%s", folder, name));
	return path;
}

static struct addition *build(const char *path, const struct builder_options *options, uint64_t seed, size_t count)
{
	struct addition *additions = random_additions(seed, count);
	struct builder_result result;
	struct error err;
	uint64_t conflicts;

	assert_ok(build_additions(env_system(), path, options, additions, count, &result, &err));
	settle_additions(additions, count, &conflicts);
	return additions;
}

static void replace_file(const char *path, struct slice bytes)
{
	struct file *file;
	struct error err;

	assert_ok(file_open(env_system(), path, OPEN_UPDATE, &file, &err));
	assert_ok(file_write(file, bytes.data, bytes.len, 0, &err));
	assert_ok(file_truncate(file, bytes.len, &err));
	file_close(&file);
}

static void assert_damage_named(const struct error *err, const char *path)
{
	assert_int_equal(err->code, EBADMSG);
	assert_mentions(err->text, path);
}

static void assert_damage_is_noticed(const char *folder, const char *path, const struct addition *keys, size_t count)
{
	struct bulk *bulk;
	struct error err;
	enum key_state state;

	if (open_as_bulk(folder, NULL, &bulk, &err) < 0) {
		assert_damage_named(&err, path);
		return;
	}
	if (bulk_warm(bulk, NULL, &err) < 0)
		assert_damage_named(&err, path);
	for (size_t i = 0; i < count; i++) {
		if (bulk_get(bulk, &keys[i].key, 1, &state, &err) < 0)
			assert_damage_named(&err, path);
		else
			require(state == KEY_LISTED);
	}
	require(run_verify(bulk_run(bulk, 0), &err) < 0);
	assert_damage_named(&err, path);
	bulk_release(&bulk);
}

static void every_byte_is_under_a_checksum(void **fixture)
{
	size_t count = 30;
	struct addition *keys = build(*fixture, &(struct builder_options){ GIB, 1, 0.01, 256, true }, 1, count);
	struct error err;

	for (size_t i = 0; i < COUNT_OF(file_names); i++) {
		struct path path = within(*fixture, file_names[i]);
		struct buf bytes = { 0 };

		assert_ok(env_read_file(env_system(), path.text, &bytes, &err));
		for (size_t at = 0; at < bytes.len; at++) {
			bytes.data[at] ^= 0x10;
			replace_file(path.text, buf_slice(&bytes));
			assert_damage_is_noticed(*fixture, path.text, keys, count);
			bytes.data[at] ^= 0x10;
			replace_file(path.text, slice_make(bytes.data, at));
			assert_damage_is_noticed(*fixture, path.text, keys, count);
		}
		replace_file(path.text, buf_slice(&bytes));
		buf_free(&bytes);
	}
	free(keys);
}

static void files_swapped_or_missing_are_noticed(void **fixture)
{
	struct path one = within(*fixture, "one"), twin = within(*fixture, "twin");
	struct bulk *bulk;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(file_names); i++) {
		struct path path = within(one.text, file_names[i]);

		free(build(one.text, &roomy, 1, 100));
		free(build(twin.text, &roomy, 1, 100));
		assert_ok(env_rename(env_system(), within(twin.text, file_names[i]).text, path.text, &err));
		assert_fails_with(open_as_bulk(one.text, NULL, &bulk, &err), "does not belong");
		assert_damage_named(&err, path.text);
		assert_fails_with(open_as_bulk(twin.text, NULL, &bulk, &err), file_names[i]);
		assert_int_equal(err.code, ENOENT);
		assert_ok(env_remove(env_system(), one.text, &err));
		assert_ok(env_remove(env_system(), twin.text, &err));
	}
}

static void a_later_version_is_refused(void **fixture)
{
	struct path path = within(*fixture, RUN_CONTENTS_FILE);
	struct buf bytes = { 0 };
	struct bulk *bulk;
	struct error err;

	free(build(*fixture, &roomy, 1, 10));
	assert_ok(env_read_file(env_system(), path.text, &bytes, &err));
	save_le32(bytes.data + 8, 2);
	piece_seal(bytes.data, bytes.len, 0, 0);
	replace_file(path.text, buf_slice(&bytes));
	assert_fails_with(open_as_bulk(*fixture, NULL, &bulk, &err), "version 2");
	assert_int_equal(err.code, EPROTONOSUPPORT);
	buf_free(&bytes);
}

/* The files were written by the first release, from these keys, and must never be made anew. */
static void version_1_stays_readable(void **fixture)
{
	struct addition *keys = random_additions(1, 40);
	struct bulk *bulk;
	struct error err;
	uint64_t conflicts;

	for (size_t i = 0; i < 40; i += 13)
		keys[i].state = i % 2 ? KEY_EXCEPTED : KEY_DELETED;
	settle_additions(keys, 40, &conflicts);
	assert_ok(open_as_bulk("tests/store/bulk/version1", NULL, &bulk, &err));
	assert_bulk_holds(bulk, keys, 40, true);
	bulk_release(&bulk);
	free(keys);
}

static void a_run_is_copied_after_its_deletion_unless_it_is_damaged(void **fixture)
{
	struct path original = within(*fixture, "original"), copy = within(*fixture, "copy");
	struct addition *keys = build(original.text, &roomy, 1, 1000);
	struct bulk *bulk;
	struct error err;

	assert_ok(open_as_bulk(original.text, NULL, &bulk, &err));
	assert_ok(env_remove(env_system(), original.text, &err));
	assert_ok(run_copy(bulk_run(bulk, 0), copy.text, &err));
	bulk_release(&bulk);
	assert_ok(open_as_bulk(copy.text, NULL, &bulk, &err));
	assert_bulk_holds(bulk, keys, 1000, false);

	replace_file(within(copy.text, RUN_TABLES_FILE).text, slice_of("short"));
	require(run_copy(bulk_run(bulk, 0), original.text, &err) < 0);
	assert_damage_named(&err, within(copy.text, RUN_TABLES_FILE).text);
	bulk_release(&bulk);
	free(keys);
}

/* Tables cut by the builder and by a merge both share leading bits, which a filter must not see. */
static void assert_small_and_filtered(const char *path, uint64_t count)
{
	struct read_counters counters = { 0 };
	struct run_stats stats;
	struct bulk *bulk;
	struct error err;
	uint64_t seed = 99;

	assert_ok(open_as_bulk(path, &counters, &bulk, &err));
	bulk_get_stats(bulk, &stats);
	assert_int_equal(stats.keys, count);
	assert_true(stats.tables > 1);
	assert_in_range(stats.disk_bytes, 14 * count, 16 * count);
	assert_in_range(stats.filter_bytes, count, count * 135 / 100);
	assert_ok(bulk_warm(bulk, NULL, &err));
	for (uint64_t i = 0; i < count; i++) {
		struct key128 key = random_key(&seed);
		enum key_state state;

		assert_ok(bulk_get(bulk, &key, 1, &state, &err));
		require(state == KEY_ABSENT);
	}
	assert_in_range(counters.filter_probes, count * 99 / 100, count);
	assert_in_range(counters.filter_hits, count * 5 / 1000, count * 11 / 1000);
	assert_int_equal(counters.false_positives, counters.filter_hits);
	assert_int_equal(counters.block_reads, counters.filter_hits);
	bulk_release(&bulk);
}

static void runs_are_small_and_filters_keep_their_rate(void **fixture)
{
	struct path built = within(*fixture, "built"), merged = within(*fixture, "merged");
	struct run *run;
	struct error err;

	free(build(built.text, &roomy, 1, 200000));
	assert_small_and_filtered(built.text, 200000);
	assert_ok(run_open(env_system(), built.text, NULL, NULL, &run, &err));
	assert_ok(builder_merge(env_system(), merged.text, &roomy, &run, 1, true, &err));
	run_release(&run);
	assert_small_and_filtered(merged.text, 200000);
}

static void a_cached_block_is_read_once(void **fixture)
{
	struct addition *keys = build(*fixture, &roomy, 1, 1000);
	struct read_counters counters = { 0 };
	struct cache *cache;
	struct run *run;
	struct bulk *bulk;
	struct error err;
	enum key_state state;

	assert_ok(cache_create(MIB, &cache, &err));
	assert_ok(run_open(env_system(), *fixture, cache, &counters, &run, &err));
	assert_ok(bulk_create(&run, 1, &bulk, &err));
	for (size_t i = 0; i < 10; i++)
		require(bulk_get(bulk, &keys[i].key, 1, &state, &err) == 0 && state == KEY_LISTED);
	assert_int_equal(counters.block_reads, 1);
	bulk_release(&bulk);
	run_release(&run);
	cache_destroy(&cache);
	free(keys);
}

#define LAYERS 3
#define UNIVERSE 3000

/* Builds a run of about half of the keys, with any states, and notes those in the model. */
static struct run *add_layer(const char *path, const struct builder_options *options, struct addition *model,
			     uint64_t *seed)
{
	struct addition *layer = random_additions(0, UNIVERSE);
	struct builder_result result;
	struct run *run;
	struct error err;
	size_t count = 0;

	for (size_t i = 0; i < UNIVERSE; i++) {
		if (random_below(seed, 2)) {
			model[i].state = KEY_LISTED + random_below(seed, 3);
			layer[count++] = model[i];
		}
	}
	assert_ok(build_additions(env_system(), path, options, layer, count, &result, &err));
	assert_ok(run_open(env_system(), path, NULL, NULL, &run, &err));
	free(layer);
	return run;
}

static void the_newest_run_wins_and_merging_changes_nothing(void **fixture)
{
	static const char *const names[LAYERS] = { "old", "middle", "new" };
	const struct builder_options options = { 32 * KIB, 1, 0.001, .keep_text = true };
	struct path upper = within(*fixture, "upper"), all = within(*fixture, "all");
	struct addition *model = random_additions(1, UNIVERSE);
	struct run *runs[LAYERS], *partly[2];
	struct run_stats stats;
	struct bulk *bulk;
	struct error err;
	uint64_t seed = 2, conflicts, in_force = 0;

	settle_additions(model, UNIVERSE, &conflicts);
	for (size_t i = 0; i < UNIVERSE; i++)
		model[i].state = KEY_DELETED;
	for (size_t i = 0; i < LAYERS; i++)
		runs[i] = add_layer(within(*fixture, names[i]).text, &options, model, &seed);
	assert_ok(bulk_create(runs, LAYERS, &bulk, &err));
	assert_bulk_holds(bulk, model, UNIVERSE, true);
	bulk_release(&bulk);

	partly[0] = runs[0];
	assert_ok(builder_merge(env_system(), upper.text, &options, runs + 1, LAYERS - 1, false, &err));
	assert_ok(run_open(env_system(), upper.text, NULL, NULL, &partly[1], &err));
	assert_ok(bulk_create(partly, 2, &bulk, &err));
	assert_bulk_holds(bulk, model, UNIVERSE, true);
	bulk_release(&bulk);

	assert_ok(builder_merge(env_system(), all.text, &options, partly, 2, true, &err));
	assert_ok(open_as_bulk(all.text, NULL, &bulk, &err));
	assert_bulk_holds(bulk, model, UNIVERSE, true);
	bulk_get_stats(bulk, &stats);
	for (size_t i = 0; i < UNIVERSE; i++)
		in_force += model[i].state != KEY_DELETED;
	assert_int_equal(stats.keys, in_force);

	bulk_release(&bulk);
	run_release(&partly[1]);
	for (size_t i = 0; i < LAYERS; i++)
		run_release(&runs[i]);
	free(model);
}

static void a_broken_version_fails_every_read(void **fixture)
{
	struct bulk_cursor *cursor;
	struct bulk *bulk;
	struct error err;
	enum key_state state;

	assert_ok(bulk_create_broken(&(struct error){ EBADMSG, "the cause" }, &bulk, &err));
	assert_fails_with(bulk_get(bulk, &(struct key128){ 0 }, 1, &state, &err), "the cause");
	assert_fails_with(bulk_warm(bulk, NULL, &err), "the cause");
	assert_fails_with(bulk_cursor_open(bulk, &cursor, &err), "the cause");
	assert_int_equal(err.code, EBADMSG);
	assert_false(bulk_is_warm(bulk));
	bulk_release(&bulk);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_byte_is_under_a_checksum),
		scratch_test(files_swapped_or_missing_are_noticed),
		scratch_test(a_later_version_is_refused),
		cmocka_unit_test(version_1_stays_readable),
		scratch_test(a_run_is_copied_after_its_deletion_unless_it_is_damaged),
		scratch_test(runs_are_small_and_filters_keep_their_rate),
		scratch_test(a_cached_block_is_read_once),
		scratch_test(the_newest_run_wins_and_merging_changes_nothing),
		cmocka_unit_test(a_broken_version_fails_every_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
