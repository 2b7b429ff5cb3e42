#include "store/lsm/files/layout.h"
#include "store/lsm/files/manifest.h"
#include "tests/support/unit.h"

static void encode_example(struct buf *out, uint64_t next_number)
{
	struct table_info tables[] = { { 4, 900, 64, 10, 20, 1000, 2000 }, { 6, UINT64_C(1) << 40, 128, 5, 30, 1, 2 } };
	struct run_info runs[] = { { 2, 5000 }, { 3, 70 } };
	struct manifest_bulk bulks[] = { { "a", 3, { "note", 4 }, { { runs, 1 }, { runs, 2 } }, 2 },
					 { "b", 1, .version_count = 1 } };
	struct manifest manifest = { 77, next_number, 30, 7, 8, { { "quiet" }, { "busy", tables, 2 } }, 2, bulks, 2 };

	manifest_encode(&manifest, out);
}

static void test_a_manifest_comes_back_as_it_was(void **state)
{
	struct buf bytes = { 0 }, again = { 0 };
	struct manifest manifest;
	struct error err;

	encode_example(&bytes, 9);
	assert_ok(manifest_decode(buf_slice(&bytes), "m", &manifest, &err));
	manifest_encode(&manifest, &again);
	assert_true(slice_equal(buf_slice(&bytes), buf_slice(&again)));
	assert_slice(buf_slice(&manifest.bulks[0].note), "note");
	assert_int_equal(manifest.families[1].tables[1].bytes, UINT64_C(1) << 40);
	for (uint64_t number = 1; number < 10; number++)
		assert_int_equal(manifest_names_file(&manifest, number), number != 1 && number != 5 && number != 9);
	manifest_free(&manifest);
	buf_free(&bytes);
	buf_free(&again);
}

static void test_previous_versions_keep_to_their_room(void **state)
{
	static const struct {
		uint64_t limit;
		size_t versions;
	} cases[] = { { 301, 5 }, { 300, 4 }, { 200, 2 }, { 1, 2 } };
	/* Two versions share a run, which counts once. */
	static const uint64_t numbers[] = { 1, 2, 3, 3, 4 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct manifest_bulk bulk = { .version_count = COUNT_OF(numbers) };

		for (size_t j = 0; j < COUNT_OF(numbers); j++) {
			bulk.versions[j] = (struct run_list){ calloc(1, sizeof(struct run_info)), 1 };
			require(bulk.versions[j].runs);
			bulk.versions[j].runs[0] = (struct run_info){ numbers[j], 100 };
		}
		manifest_bulk_limit(&bulk, cases[i].limit);
		assert_int_equal(bulk.version_count, cases[i].versions);
		manifest_bulk_free(&bulk);
	}
}

static void assert_refused(struct slice bytes, int code)
{
	struct manifest manifest;
	struct error err;

	assert_fails_with(manifest_decode(bytes, "the/path", &manifest, &err), "the/path");
	assert_int_equal(err.code, code);
	manifest_free(&manifest);
}

static void test_damage_and_the_future_are_refused(void **state)
{
	struct buf bytes = { 0 };

	encode_example(&bytes, 9);
	for (size_t at = 0; at < bytes.len; at++) {
		assert_refused(slice_make(bytes.data, at), EBADMSG);
		bytes.data[at] ^= 4;
		assert_refused(buf_slice(&bytes), at >= 8 && at < SIGNATURE_BYTES ? EPROTONOSUPPORT : EBADMSG);
		bytes.data[at] ^= 4;
	}
	buf_clear(&bytes);
	encode_example(&bytes, 8);
	assert_refused(buf_slice(&bytes), EBADMSG);
	buf_free(&bytes);
}

static void test_only_the_stores_own_names_have_numbers(void **state)
{
	static const struct {
		const char *name;
		uint64_t number;
	} names[] = {
		{ "000012.wal", 12 },
		{ "000012.table", 12 },
		{ "1234567.run", 1234567 },
		{ "12.wal" },
		{ "000012.wal.bak" },
		{ "000012" },
		{ "-00012.wal" },
		{ "control.sock" },
		{ "manifest" },
		{ "99999999999999999999999.table" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_int_equal(layout_number_of(names[i].name), names[i].number);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_manifest_comes_back_as_it_was),
		cmocka_unit_test(test_previous_versions_keep_to_their_room),
		cmocka_unit_test(test_damage_and_the_future_are_refused),
		cmocka_unit_test(test_only_the_stores_own_names_have_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
