/* The damage rig: whatever happens to a file, a read gives the right answer or an error that names the file, and a
 * repair loses only what it says. */
#include <inttypes.h>

#include "tests/store/rigs/files.h"
#include "tests/store/rigs/repair.h"
#include "tests/store/rigs/ruled_feeds.h"

enum harm { HARM_FLIP, HARM_TRUNCATE, HARM_REMOVE };

#define VERSION_OFFSET 8

/* A backup goes without a previous version that is damaged. */
static void check_backup(struct rig *rig, const char *damaged)
{
	struct rig *copy = rig_clone(rig);
	struct bulk_family *feeds;
	size_t count;

	copy->dir = "/backup";
	rig_open(copy, STORE_READ);
	require(rig_ok(copy, store_list_bulk(copy->store, &feeds, &count, &copy->err)) && count == MODEL_FEEDS);
	for (size_t i = 0; strstr(damaged, ".run/") && i < count; i++)
		copy->model.feeds[i].states[copy->model.feeds[i].current].previous_count = feeds[i].previous_count;
	bulk_families_free(&feeds, count);
	rig_check_reopened(copy, STORE_READ);
	rig_destroy(&copy);
}

static void check_repair(struct rig *harmed, const char *path, enum harm harm)
{
	struct rig *rig = rig_clone(harmed);
	struct repair_report foreseen, report;
	uint64_t files = files_fingerprint(rig, "");
	char kept[PATH_MAX];

	repair_run(rig, true, &foreseen);
	if (files_fingerprint(rig, "") != files)
		rig_fail(rig, "a dry run changed the store");
	repair_run(rig, false, &report);
	if (report.files != foreseen.files || report.lost != foreseen.lost || report.files > 1)
		rig_fail(rig, "a repair did not do what its dry run said");
	rig_ok(rig, path_format(kept, &rig->err, "%s%s", report.folder, path + strlen(RIG_DIR)));
	if (report.files && harm != HARM_REMOVE && !files_count(rig, kept, NULL))
		rig_fail(rig, "the damaged file was not kept");
	if (report.lost && (strstr(path, "manifest") || (harm == HARM_FLIP && strstr(path, "contents"))))
		rig_fail(rig, "a repair lost what it had no need to");
	if (repair_check(rig, &report) > 1 && harm == HARM_FLIP)
		rig_fail(rig, "one bit cost more than one batch");
	rig_destroy(&rig);
}

static void try_harm(struct rig *whole, const char *path, enum harm harm, uint64_t offset)
{
	static const char *const names[] = { "flipped", "truncated", "removed" };
	struct rig *rig = rig_clone(whole);
	enum store_mode mode = rig_random(rig, 3) ? STORE_READ : STORE_WRITE;

	rig_describe(rig, ", %s %s at byte %" PRIu64, path, names[harm], offset);
	if (harm == HARM_FLIP)
		files_flip(rig, path, offset, (uint8_t)(1 << rig_random(rig, 8)));
	else if (harm == HARM_TRUNCATE)
		files_truncate(sim_env(rig->sim), path, offset);
	else
		rig_ok(rig, env_remove(sim_env(rig->sim), path, &rig->err));
	check_repair(rig, path, harm);
	rig->excuse = path;
	if (rig_open(rig, mode)) {
		rig_check_all(rig);
		if (rig->errors && rig->err.code == EBADMSG && !strstr(rig->err.text, "store repair"))
			rig_fail(rig, "an error does not name the way out: '%s'", rig->err.text);
		/* A WAL has padding and a spare mark, which hold nothing. A writer makes the manifest's copy anew. */
		bool harmless =
			strstr(path, ".wal") || (strstr(path, ".copy") && (mode == STORE_WRITE || harm == HARM_REMOVE));

		if (rig_verify(rig) <= 0 && (rig->errors || !harmless))
			rig_fail(rig, "verify found nothing");
		/* Neither a copy nor a rewrite may turn the damage into data that looks sound. */
		if (rig_random(rig, 4) == 0 && rig_ok(rig, store_backup(rig->store, "/backup", &rig->err)))
			check_backup(rig, path);
		for (unsigned family = 0; mode == STORE_WRITE && family < MODEL_FAMILIES; family++)
			rig_compact(rig, family);
		if (mode == STORE_WRITE)
			rig_check_all(rig);
	}
	rig_destroy(&rig);
}

/* Headers and footers are dense with fields, so they get more than their share. */
static uint64_t harm_file(struct rig *whole, const char *path)
{
	uint64_t size = files_size(whole, path), count = 1;

	try_harm(whole, path, HARM_REMOVE, 0);
	try_harm(whole, path, HARM_TRUNCATE, 0);
	for (uint64_t at = 0; at < size; count++) {
		uint64_t stride = rig_is_soaking() ? 1 : at < 64 || size - at < 128 ? 12 : size / 8;

		try_harm(whole, path, rig_random(whole, 5) ? HARM_FLIP : HARM_TRUNCATE, at);
		at += 1 + rig_random(whole, at + 128 < size && at + 2 * stride > size ? size - at - 128 : 2 * stride);
	}
	return count + 1;
}

static uint64_t harm_each_file(uint64_t seed)
{
	struct rig *whole = files_make_full_store(seed);
	struct buf paths = { 0 };
	uint64_t count = 0;

	sim_list_files(whole->sim, RIG_DIR, &paths);
	for (const char *path = NULL; files_next(&paths, &path);)
		count += harm_file(whole, path);
	buf_free(&paths);
	rig_destroy(&whole);
	return count;
}

static void test_damage_is_never_a_wrong_answer(void **state)
{
	rig_repeat(harm_each_file, 1, "damaged files");
}

static void test_a_repair_counts_patterns_and_rules_by_what_matches(void **state)
{
	rig_repeat(harm_ruled_feed, 8, "damaged feeds of patterns and maps");
}

static void note_future(void *context, const struct error *damage)
{
	*(bool *)context |= damage->code == EPROTONOSUPPORT;
}

/* A run's contents are believed only if their closing checksum holds, as it will in any later format. */
static void reseal(struct rig *rig, const char *path)
{
	struct buf content = { 0 };

	require(rig_ok(rig, env_read_file(sim_env(rig->sim), path, &content, &rig->err)));

	size_t end = content.len - sizeof(uint64_t);
	uint64_t change = checksum(content.data, end, 0) ^ load_le64(content.data + end);

	for (size_t i = 0; i < sizeof(change); i++)
		files_flip(rig, path, end + i, (uint8_t)(change >> 8 * i));
	buf_free(&content);
}

static void try_future(struct rig *whole, const char *path)
{
	struct rig *rig = rig_clone(whole);
	bool refused = false;

	rig_describe(rig, ", %s from the future", path);
	files_flip(rig, path, VERSION_OFFSET, 0x40);
	if (strstr(path, ".run/contents"))
		reseal(rig, path);

	uint64_t all = files_fingerprint(rig, ""), own = files_fingerprint(rig, path);

	rig->excuse = path;
	if (rig_open(rig, STORE_WRITE)) {
		rig_check_all(rig);
		for (unsigned family = 0; family < MODEL_FAMILIES; family++)
			rig_compact(rig, family);
		rig_ok(rig, store_verify(rig->store, note_future, &refused, &rig->err));
		store_close(&rig->store);
	} else {
		refused = rig->err.code == EPROTONOSUPPORT && files_fingerprint(rig, "") == all;
	}
	if (!refused || files_fingerprint(rig, path) != own)
		rig_fail(rig, "it was not refused untouched: '%s'", rig->err.text);
	rig_destroy(&rig);
}

static void test_a_format_from_the_future_is_refused_untouched(void **state)
{
	struct rig *whole = files_make_full_store(1);
	struct buf paths = { 0 };

	sim_list_files(whole->sim, RIG_DIR, &paths);
	require(paths.len);
	for (const char *path = NULL; files_next(&paths, &path);)
		if (!strstr(path, ".run/tables") &&
		    !strstr(path, ".copy")) /* their versions are those of the files beside them */
			try_future(whole, path);
	buf_free(&paths);
	rig_destroy(&whole);
}

static void mend_feeds(struct rig *whole, const char *path, enum feed_step cure, uint64_t size)
{
	struct rig *rig = rig_clone(whole);
	struct snapshot *snapshot;

	rig_describe(rig, ", %s cut to %" PRIu64 " bytes", path, size);
	files_truncate(sim_env(rig->sim), path, size);
	rig_open(rig, STORE_WRITE);
	rig_write_any(rig, true);
	require(rig_ok(rig, snapshot_take(rig->store, &snapshot, &rig->err)));
	rig_check_family(rig, snapshot, PLAIN);
	snapshot_release(&snapshot);
	for (unsigned feed = 0; feed < MODEL_FEEDS; feed++)
		rig_change_feed(rig, feed, cure);
	/* Damage that only an earlier version has stays until that is given up. */
	for (unsigned feed = 0; cure == FEED_LOAD && feed < MODEL_FEEDS; feed++)
		if (rig->model.feeds[feed].states[rig->model.feeds[feed].current].previous_count)
			rig_change_feed(rig, feed, FEED_FREE_PREVIOUS);
	rig_check_all(rig);

	rig_check_reopened(rig, STORE_WRITE);
	assert_int_equal(files_count(rig, path, NULL), 0);
	rig_destroy(&rig);
}

static void test_a_damaged_feed_can_be_dropped_or_loaded_again(void **state)
{
	struct rig *whole = files_make_full_store(2);
	struct buf paths = { 0 };

	require(files_count(whole, ".run/", NULL));
	sim_list_files(whole->sim, RIG_DIR, &paths);
	for (const char *path = NULL; files_next(&paths, &path);) {
		if (strstr(path, ".run/")) {
			mend_feeds(whole, path, FEED_DROP, files_size(whole, path) / 2);
			mend_feeds(whole, path, FEED_LOAD, 0);
		}
	}
	buf_free(&paths);
	rig_destroy(&whole);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_damage_is_never_a_wrong_answer),
		cmocka_unit_test(test_a_repair_counts_patterns_and_rules_by_what_matches),
		cmocka_unit_test(test_a_format_from_the_future_is_refused_untouched),
		cmocka_unit_test(test_a_damaged_feed_can_be_dropped_or_loaded_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
