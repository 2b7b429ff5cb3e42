#include "store/lsm/maintenance/plan.h"
#include "tests/support/unit.h"

#define FLUSH_BYTES 1000
#define TABLES_MAX 200

struct growth {
	size_t most_tables;
	uint64_t flushed, rewritten, largest_table;
};

/* Flushes of uneven size, each followed by the merges that are due. */
static struct growth grow(size_t flushes, uint64_t slices)
{
	struct table_info tables[TABLES_MAX];
	struct growth growth = { 0 };
	uint64_t seed = flushes;
	size_t count = 0;

	while (flushes--) {
		struct plan_limits limits = { FLUSH_BYTES / 16, UINT64_MAX };
		struct compaction_plan plan;

		require(count < TABLES_MAX);
		tables[count] = (struct table_info){ .bytes = FLUSH_BYTES / 2 + random_below(&seed, FLUSH_BYTES / 2) };
		growth.flushed += tables[count++].bytes;
		if (slices)
			limits.largest = 20 * FLUSH_BYTES + growth.flushed / slices;
		while ((plan = plan_merge(tables, count, 0, limits)).count) {
			tables[plan.first].bytes = plan.bytes;
			count -= plan.count - 1;
			memmove(&tables[plan.first + 1], &tables[plan.first + plan.count],
				(count - plan.first - 1) * sizeof(tables[0]));
			growth.rewritten += plan.bytes;
			if (plan.bytes > growth.largest_table)
				growth.largest_table = plan.bytes;
		}
		if (count > growth.most_tables)
			growth.most_tables = count;
	}
	return growth;
}

static void test_tables_and_rewriting_grow_as_the_logarithm(void **state)
{
	static const struct {
		size_t flushes, tables, rewrites;
	} bounds[] = { { 100, 12, 4 }, { 1000, 18, 6 }, { 100000, 30, 10 } };

	for (size_t i = 0; i < COUNT_OF(bounds); i++) {
		struct growth growth = grow(bounds[i].flushes, 0);

		assert_in_range(growth.most_tables, 1, bounds[i].tables);
		assert_in_range(growth.rewritten, 1, bounds[i].rewrites * growth.flushed);
	}
}

static void test_a_sliced_family_has_neither_huge_tables_nor_many(void **state)
{
	struct growth growth = grow(20000, 8);

	assert_in_range(growth.largest_table, 1, growth.flushed / 7);
	assert_in_range(growth.most_tables, 1, 48);
	assert_in_range(growth.rewritten, 1, 8 * growth.flushed);
}

static void test_small_tables_do_not_drag_a_huge_one_in(void **state)
{
	struct table_info tables[] = {
		{ .bytes = 1 << 30 }, { .bytes = 60 }, { .bytes = 1 }, { .bytes = 1 }, { .bytes = 1 }
	};
	struct plan_limits limits = { 64, UINT64_MAX };
	struct compaction_plan plan = plan_merge(tables, 5, 0, limits);

	assert_true(plan.first == 1 && plan.count == 4 && plan.bytes == 63);
	assert_int_equal(plan_merge(tables, 4, 0, limits).count, 0);
	assert_int_equal(plan_merge(tables, 5, 2, limits).count, 0);
}

static void test_expiry_drops_only_the_oldest_tables_unread(void **state)
{
	/* The clock stepped back before the fourth. */
	static const struct table_info tables[] = {
		{ .bytes = 1, .oldest_timestamp = 10, .newest_timestamp = 19 },
		{ .bytes = 2, .oldest_timestamp = 20, .newest_timestamp = 29 },
		{ .bytes = 4, .oldest_timestamp = 30, .newest_timestamp = 59 },
		{ .bytes = 8, .oldest_timestamp = 40, .newest_timestamp = 41 },
	};
	static const struct {
		uint64_t cutoff, overdue, count, expired, bytes;
	} cases[] = {
		{ 10, 10, 0, 0, 0 }, { 19, 19, 1, 0, 1 },  { 20, 20, 1, 1, 0 }, { 25, 20, 1, 1, 0 },
		{ 25, 21, 2, 1, 2 }, { 50, 50, 4, 2, 12 }, { 60, 0, 4, 4, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct compaction_plan plan = plan_expiry(tables, COUNT_OF(tables), cases[i].cutoff, cases[i].overdue);

		assert_int_equal(plan.count, cases[i].count);
		assert_int_equal(plan.expired, cases[i].expired);
		assert_int_equal(plan.bytes, cases[i].bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_tables_and_rewriting_grow_as_the_logarithm),
		cmocka_unit_test(test_a_sliced_family_has_neither_huge_tables_nor_many),
		cmocka_unit_test(test_small_tables_do_not_drag_a_huge_one_in),
		cmocka_unit_test(test_expiry_drops_only_the_oldest_tables_unread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
