#include "base/url.h"
#include "blocklist/mail/classify.h"
#include "tests/support/unit.h"
#include "tools/input/csv.h"

static void test_csv_records(void **state)
{
	static const struct {
		const char *text, *fields;
		bool open;
	} records[] = {
		{ "", "[]" },
		{ " a ,,b,", "[a][][b][]" },
		{ "\"a,b\", \"c\"\"d\" ,\"\"", "[a,b][c\"d][]" },
		{ "5\" disk,\"Lee\" <a@b>", "[5\" disk][Lee <a@b>]" },
		{ "a,\"b\"\"", "[a][b\"]", true },
	};
	struct csv_record record = { 0 };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(records); i++) {
		struct buf fields = { 0 };

		assert_ok(csv_split(slice_of(records[i].text), ',', &record, &err));
		for (size_t j = 0; j < record.count; j++)
			buf_printf(&fields, "[%.*s]", SLICE_ARGS(record.fields[j]));
		assert_slice(buf_slice(&fields), records[i].fields);
		assert_int_equal(csv_line_ends_open(slice_of(records[i].text), ',', false), records[i].open);
		buf_free(&fields);
	}
	csv_record_free(&record);
}

/* A record that has not been used has no room yet, which keeps it off the fast path. */
static void test_the_fast_split_agrees_with_the_plain_one(void **state)
{
	AUTO(csv_record_free) struct csv_record used = { 0 };
	struct error err;
	uint64_t seed = 31;

	for (int round = 0; round < 5000; round++) {
		AUTO(csv_record_free) struct csv_record fresh = { 0 };
		char bytes[200];
		struct slice line = slice_make(bytes, random_below(&seed, sizeof(bytes)));

		for (size_t i = 0; i < line.len; i++)
			bytes[i] = ",ab @\xc2\xa0\""[random_below(&seed, round % 3 ? 7 : 8)];
		/* Most fields then have a quote at each end. */
		for (size_t i = 0; round % 2 && i < line.len; i++)
			if (bytes[i] != ',' && (!i || i + 1 == line.len || bytes[i - 1] == ',' || bytes[i + 1] == ','))
				bytes[i] = '"';
		assert_ok(csv_split(line, ',', &used, &err));
		assert_ok(csv_split(line, ',', &fresh, &err));
		assert_int_equal(used.ends_open, csv_line_ends_open(line, ',', false));
		assert_int_equal(used.count, fresh.count);
		for (size_t i = 0; i < used.count; i++)
			assert_true(slice_equal(used.fields[i], fresh.fields[i]));
	}
}

static void test_csv_columns(void **state)
{
	struct slice line = slice_of("\"a,b,c\";Größe;x");
	struct csv_record header = { 0 };
	struct error err;
	size_t column;

	assert_int_equal(csv_guess_separator(line), ';');
	assert_ok(csv_split(line, ';', &header, &err));
	require(csv_find_column(&header, "GRÖSSE", &column) && column == 1);
	require(csv_find_column(&header, "3", &column) && column == 2);
	require(!csv_find_column(&header, "0", &column) && !csv_find_column(&header, "y", &column));
	csv_record_free(&header);
}

static void test_the_bytes_of_a_bare_entry(void **state)
{
	const char *bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.@_";

	for (size_t len = 2; len < 50; len++) {
		for (size_t byte = 0; byte < 256 * len; byte++) {
			char address[50];

			memset(address, '@', len);
			address[byte / 256] = (char)byte;
			assert_int_equal(is_bare_entry(slice_make(address, len)), ascii_is_among((char)byte, bare));
		}
	}
}

static void test_a_url_is_shown_without_its_secrets(void **state)
{
	static const char *const urls[][2] = {
		{ "https://feeds.example", "https://feeds.example" },
		{ "http://me:secret@feeds.example:81/a.txt", "http://feeds.example:81/a.txt" },
		{ "http://me:se@cret@feeds.example:81/a.txt", "http://..." },
		{ "https://me:12/cret@feeds.example/a.txt", "https://..." },
		{ "https://feeds.example/v1/secret/a.txt?key=secret#secret", "https://feeds.example/.../a.txt" },
		{ "https://feeds.example?key=se/cret", "https://feeds.example" },
		{ "https://me:se/cret@feeds.example/a.txt", "https://..." },
	};

	for (size_t i = 0; i < COUNT_OF(urls); i++) {
		struct buf shown = { 0 };

		url_append(&shown, urls[i][0], 0);
		assert_slice(buf_slice(&shown), urls[i][1]);
		buf_free(&shown);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_csv_records),
		cmocka_unit_test(test_the_fast_split_agrees_with_the_plain_one),
		cmocka_unit_test(test_csv_columns),
		cmocka_unit_test(test_the_bytes_of_a_bare_entry),
		cmocka_unit_test(test_a_url_is_shown_without_its_secrets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
