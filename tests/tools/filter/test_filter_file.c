#include <stdio.h>

#include "tests/support/unit.h"
#include "tools/filter/filter.h"

#define VERSION_AT 8

static void save_example(const char *folder, char *path_r, struct buf *content_r)
{
	struct filter filter = { TOKENS_SEEN, 0.01 };
	struct error err;

	assert_ok(path_format(path_r, &err, "%s/example.filter", folder));
	for (size_t i = 0; i < 2; i++) {
		assert_ok(filter_add_stage(&filter, 10 + 50 * i, 0.01, &err));
		bloom_add(&filter.stages[i].bloom, bloom_hash(slice_make(&i, sizeof(i))));
		filter.stages[i].added = 1;
	}
	assert_ok(filter_save(&filter, path_r, &err));
	assert_ok(env_read_file(env_system(), path_r, content_r, &err));
	filter_free(&filter);
}

static void assert_refused(const char *path, struct slice content, const char *reason)
{
	FILE *file = fopen(path, "w");
	struct filter filter;
	struct error err;

	require(file && fwrite(content.data, 1, content.len, file) == content.len && fclose(file) == 0);
	assert_fails_with(filter_load(path, &filter, &err), reason);
	assert_mentions(err.text, "example.filter");
}

static void test_it_is_read_back(void **state)
{
	struct buf content = { 0 };
	char path[PATH_MAX];
	struct filter filter;
	struct error err;

	save_example(*state, path, &content);
	assert_ok(filter_load(path, &filter, &err));
	assert_true(filter.tokens == TOKENS_SEEN && filter.rate == 0.01 && filter.stage_count == 2);
	assert_int_equal(filter_summarize(&filter).capacity, 70);
	assert_int_equal(filter_summarize(&filter).tokens, 2);
	for (size_t i = 0; i < 2; i++)
		assert_true(bloom_may_contain(&filter.stages[i].bloom, bloom_hash(slice_make(&i, sizeof(i)))));
	filter_free(&filter);
	buf_free(&content);
}

static void test_damage_anywhere_is_refused(void **state)
{
	struct buf content = { 0 };
	char path[PATH_MAX];

	save_example(*state, path, &content);
	for (size_t at = 0; at < content.len; at++) {
		bool in_version = at >= VERSION_AT && at < VERSION_AT + 4;

		assert_refused(path, slice_make(content.data, at), at < VERSION_AT ? "not a filter" : "cut short");
		content.data[at] ^= 4;
		assert_refused(path, buf_slice(&content),
			       at < VERSION_AT ? "not a filter"
			       : in_version    ? "newer bloomgate"
					       : "damaged");
		content.data[at] ^= 4;
	}
	buf_append_char(&content, '\n');
	assert_refused(path, buf_slice(&content), "past its end");
	buf_free(&content);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_it_is_read_back),
		scratch_test(test_damage_anywhere_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
