#include "base/text.h"
#include "store/rowkey.h"
#include "tests/support/unit.h"

enum { BUCKETS = 5, ROWS = 500 };

static void test_known_digests(void **state)
{
	static const struct {
		enum rowkey_hash hash;
		const char *text, *hex;
	} known[] = {
		{ ROWKEY_MD5, "test@email.com", "93942e96f5acd83e2e047ad8fe03114d" },
		{ ROWKEY_SHA1, "mailinator.com", "f65f8e182b0ecc8a1ec02aff22b2c26fabdb954b" },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		struct buf key = { 0 }, hex = { 0 };
		struct rowkey_hasher *hasher;
		struct error err;

		assert_ok(rowkey_hasher_create(known[i].hash, &hasher, &err));
		rowkey_append_hashed(&key, hasher, slice_of(known[i].text));
		text_hex(&hex, buf_slice(&key));
		assert_slice(buf_slice(&hex), known[i].hex);
		rowkey_hasher_destroy(&hasher);
		buf_free(&key);
		buf_free(&hex);
	}
}

static void write_rows(struct store *store, uint64_t first, bool deleting)
{
	unsigned in_bucket[BUCKETS] = { 0 };
	struct rowkey_hasher *hasher;
	struct batch batch = { 0 };
	struct buf key = { 0 };
	struct error err;

	assert_ok(rowkey_hasher_create(ROWKEY_SHA1, &hasher, &err));
	for (uint64_t time = first; time < first + ROWS; time++) {
		char reversed[8];

		rowkey_save_reversed_time(reversed, time);
		buf_clear(&key);
		rowkey_append_salted(&key, hasher, BUCKETS, slice_make(reversed, sizeof(reversed)));
		in_bucket[(uint8_t)key.data[0]]++;
		if (deleting)
			batch_delete(&batch, 0, buf_slice(&key));
		else
			batch_put(&batch, 0, buf_slice(&key), slice_of("value"));
	}
	for (size_t i = 0; i < BUCKETS; i++)
		assert_in_range(in_bucket[i], ROWS / BUCKETS / 2, ROWS / BUCKETS * 2);
	assert_ok(store_write(store, &batch, false, &err));
	rowkey_hasher_destroy(&hasher);
	batch_free(&batch);
	buf_free(&key);
}

static void assert_counts_down(struct store *store, const struct scan_range *range, uint64_t from, uint64_t to)
{
	struct snapshot *snapshot;
	struct salted_scan *scan;
	struct error err;
	struct cell cell;

	assert_ok(snapshot_take(store, &snapshot, &err));
	assert_ok(salted_scan_open(snapshot, 0, BUCKETS, range, &scan, &err));
	for (uint64_t time = from; time >= to; time--) {
		require(salted_scan_next(scan, &cell, &err) == 1);
		assert_int_equal(load_be64(cell.key.data), UINT64_MAX - time);
	}
	assert_int_equal(salted_scan_next(scan, &cell, &err), 0);
	salted_scan_close(&scan);
	snapshot_release(&snapshot);
}

static void test_salted_rows_are_spread_and_come_back_newest_first(void **state)
{
	const struct family_options family = { "rows" };
	struct store *store;
	struct error err;
	char start[8], end[8];

	assert_ok(store_open(env_system(), *state, &(struct store_options){ STORE_WRITE, &family, 1 }, &store, &err));
	write_rows(store, 1, false);
	assert_counts_down(store, &(struct scan_range){ 0 }, ROWS, 1);
	assert_ok(store_flush(store, &err));
	rowkey_save_reversed_time(start, 300);
	rowkey_save_reversed_time(end, 100);
	assert_counts_down(store, &(struct scan_range){ slice_make(start, 8), slice_make(end, 8) }, 300, 101);
	assert_counts_down(store, &(struct scan_range){ .prefix = slice_make(end, 7) }, 255, 1);
	store_close(&store);
}

static void test_a_short_scan_reads_only_the_newest_table(void **state)
{
	const struct family_options family = { "rows", .cache_bytes = 1 };
	struct store *store;
	struct error err;
	char end[8];

	assert_ok(store_open(env_system(), *state, &(struct store_options){ STORE_WRITE, &family, 1 }, &store, &err));
	for (uint64_t first = 1; first < 1500; first += ROWS) {
		write_rows(store, first, false);
		assert_ok(store_flush(store, &err));
	}
	assert_counts_down(store, &(struct scan_range){ 0 }, 1500, 1);

	uint64_t before = store_counters(store)->block_reads;

	rowkey_save_reversed_time(end, 1490);
	assert_counts_down(store, &(struct scan_range){ .end = slice_make(end, 8) }, 1500, 1491);
	assert_int_equal(store_counters(store)->block_reads - before, BUCKETS);
	write_rows(store, 801, true);
	write_rows(store, 1001, true);
	assert_counts_down(store, &(struct scan_range){ 0 }, 800, 1);
	store_close(&store);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_known_digests),
		scratch_test(test_salted_rows_are_spread_and_come_back_newest_first),
		scratch_test(test_a_short_scan_reads_only_the_newest_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
