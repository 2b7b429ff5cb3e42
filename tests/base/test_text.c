#include "base/json.h"
#include "base/text.h"
#include "tests/support/unit.h"

static void field(struct buf *out, struct slice value)
{
	text_field(out, "k", value);
}

static void test_each_form(void **state)
{
	static const struct {
		void (*write)(struct buf *, struct slice);
		const char *text, *wanted;
	} cases[] = {
		{ text_escape, "Zoë \\ \"x\"", "Zoë \\ \"x\"" },
		{ text_escape, "a\x1b[2J\n\t\x7f", "a\\x1b[2J\\x0a\\x09\\x7f" },
		{ text_escape, "\xc2\x9b \xff \xc3", "\\xc2\\x9b \\xff \\xc3" },
		{ text_escape, "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },
		{ field, "ann+x@a.example", " k=ann+x@a.example" },
		{ field, "", " k=\"\"" },
		{ field, "a b=\"\\\n", " k=\"a b=\\\"\\\\\\x0a\"" },
		{ text_json, "a\"\\\n\xff é😀", "\"a\\\"\\\\\\u000a\\ufffd \\u00e9\\ud83d\\ude00\"" },
		{ text_mend, "é\xed\xa0\x80!", "é\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd!" },
		{ text_shell_word, "a@b.example", "a@b.example" },
		{ text_shell_word, "o'neil $x", "'o'\\''neil $x'" },
		{ text_hex, "\x01\xfe", "01fe" },
	};
	struct buf out = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		buf_clear(&out);
		cases[i].write(&out, slice_of(cases[i].text));
		assert_slice(buf_slice(&out), cases[i].wanted);
	}
	buf_free(&out);
}

static void test_json_reads_back_for_any_bytes(void **state)
{
	struct buf out = { 0 };
	uint64_t seed = 1;

	for (int turn = 0; turn < 5000; turn++) {
		uint64_t bytes = random_next(&seed);
		struct slice text = slice_make(&bytes, random_below(&seed, 9));

		buf_clear(&out);
		text_json(&out, text);

		json_t *read = json_loadb(out.data, out.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
		json_t *wanted = json_text(text);

		assert_true(json_equal(read, wanted));
		json_decref(read);
		json_decref(wanted);
	}
	buf_free(&out);
}

static void test_long_text_is_written_as_its_bytes_are_singly(void **state)
{
	void (*const writers[])(struct buf *, struct slice) = { text_escape, text_json };
	struct buf whole = { 0 }, single = { 0 };

	for (unsigned turn = 0; turn < 2 * 256 * 21; turn++) {
		size_t quotes = turn % 2, at = turn / 512;
		char text[21];

		memset(text, 'a', sizeof(text));
		text[at] = (char)(turn / 2);
		buf_clear(&whole);
		buf_clear(&single);
		writers[quotes](&whole, slice_make(text, sizeof(text)));
		writers[quotes](&single, slice_make(text + at, 1));
		assert_int_equal(whole.len, single.len + sizeof(text) - 1);
		assert_memory_equal(whole.data + at + quotes, single.data + quotes, single.len - 2 * quotes);
	}
	buf_free(&whole);
	buf_free(&single);
}

static void test_suggestions(void **state)
{
	static const char *const names[] = { "listen", "shadow", "socket-mode" };
	static const char *const cases[][2] = {
		{ "lisen", "listen" },
		{ "shaodw", "shadow" },
		{ "socket_mod", "socket-mode" },
		{ "other", "" },
		{ "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct suggestion near = { .word = cases[i][0] };

		for (size_t j = 0; j < COUNT_OF(names); j++)
			suggestion_offer(&near, names[j]);
		assert_slice(slice_of(near.best), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_form),
		cmocka_unit_test(test_json_reads_back_for_any_bytes),
		cmocka_unit_test(test_long_text_is_written_as_its_bytes_are_singly),
		cmocka_unit_test(test_suggestions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
