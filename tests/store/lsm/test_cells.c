/* MemStores, the merging cursor and the rule of retention. */
#include "store/bloom/bloom.h"
#include "store/lsm/cells/merge.h"
#include "store/lsm/cells/retention.h"
#include "store/lsm/core/tree.h"
#include "tests/store/lsm/samples.h"

#define CELLS 1000
#define STRIDE 389 /* shares no factor with CELLS, so it visits each once and out of order */

/* Deals the samples out at random. */
static void fill(struct memstore **memstores, size_t count)
{
	struct sample sample = { 0 };
	struct error err;
	uint64_t seed = count;

	for (size_t i = 0; i < count; i++)
		assert_ok(memstore_create(CELLS, &memstores[i], &err));
	for (size_t i = 0; i < CELLS; i++) {
		struct memstore *memstore = memstores[random_below(&seed, count)];

		sample_make(i * STRIDE % CELLS, &sample);
		assert_ok(memstore_reserve(memstore, memstore_space_for(&sample.cell), &err));
		memstore_add(memstore, &sample.cell);
	}
}

static void test_a_memstore_gives_the_newest_cell_up_to_a_sequence(void **state)
{
	struct memstore *memstore;
	struct stored_cell cell;
	struct sample sample = { 0 };

	fill(&memstore, 1);
	for (size_t i = 0; i < CELLS; i++) {
		sample_make(i, &sample);

		struct slice key = sample.cell.key;

		require(memstore_get(memstore, key, bloom_hash(key), sample.cell.sequence, &cell));
		assert_int_equal(cell.timestamp, sample.cell.timestamp);
		assert_false(
			memstore_get(memstore, key, bloom_hash(key), sample.cell.sequence - SAMPLE_VERSIONS, &cell));
		key.len--;
		assert_false(memstore_get(memstore, key, bloom_hash(key), UINT64_MAX, &cell));
	}
	sample_make(0, &sample);
	assert_int_equal(memstore_get_stats(memstore).cells, CELLS);
	assert_int_equal(memstore_get_stats(memstore).oldest_timestamp, sample.cell.timestamp);
	memstore_release(&memstore);
}

static void test_any_number_of_sources_merge_in_order(void **state)
{
	struct memstore *memstores[9];
	struct cell_cursor *merged;
	struct error err;

	for (size_t count = 0; count <= COUNT_OF(memstores); count++) {
		if (count)
			fill(memstores, count);
		assert_ok(merged_cursor_open(count, &merged, &err));
		for (size_t i = 0; i < count; i++) {
			assert_ok(tree_merge_memstore(&(struct tree){ 0 }, 0, memstores[i], merged, &err));
			memstore_release(&memstores[i]);
		}
		assert_gives_samples(merged, count ? CELLS : 0);
		cell_cursor_close(&merged);
	}
}

static void test_retention(void **state)
{
	static const struct {
		const char *key;
		uint64_t timestamp;
		bool deleted;
		enum cell_fate fate;
	} cells[] = {
		{ "", 100, false, FATE_KEPT },    { "a", 130, false, FATE_KEPT },    { "a", 120, false, FATE_KEPT },
		{ "a", 110, false, FATE_HIDDEN }, { "a", 105, true, FATE_ENDS_KEY }, { "b", 130, true, FATE_ENDS_KEY },
		{ "b", 120, false, FATE_HIDDEN }, { "c", 99, false, FATE_ENDS_KEY }, { "c", 500, false, FATE_HIDDEN },
		{ "cc", 100, false, FATE_KEPT },
	};
	struct retention retention = { .versions = 2, .cutoff = 100 };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(cells); i++) {
		struct stored_cell cell = { slice_of(cells[i].key), .timestamp = cells[i].timestamp,
					    .deleted = cells[i].deleted };

		assert_int_equal(retention_judge(&retention, &cell, &err), cells[i].fate);
	}
	retention_free(&retention);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_memstore_gives_the_newest_cell_up_to_a_sequence),
		cmocka_unit_test(test_any_number_of_sources_merge_in_order),
		cmocka_unit_test(test_retention),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
