/* What shows only in inputs that are longer than the sample, or not in UTF-8. */
#include "base/units.h"
#include "base/words.h"
#include "tests/support/unit.h"
#include "tests/tools/loader/transcript.h"

#define MANY 20000

static void repeat(struct buf *out, const char *text, size_t times)
{
	while (times--)
		buf_append_string(out, text);
}

static const struct {
	const char *head, *row, *tail, *last_words;
	bool allows;
} long_feeds[] = {
	{ "", "ann@spam.example\r\n", "bad\r\nus@example.org OK", "?20001 !us@example.org" },
	{ "", "ann@spam.example\n", "us@example.org OK\nbob@spam.example REJECT\n", "us@example.org !bob@spam.example",
	  true },
	{ "", "ann@spam.example\n", "whitelist_from us@example.org\n0.0.0.0 a.example\nren\xe9@a.example\n",
	  "!us@example.org a.example rené@a.example" },
	{ "", "ann@spam.example 550 Go\n away\n", "us@example.org OK\n", "!us@example.org" },
	{ "note,email\n", "\"a\nb\",ann@spam.example\n", "x,bad\n", "?40002" },
	{ "", "ann@spam.example,spam\n", "bob@spam.example,us@example.org\n", "bob@spam.example ?20001" },
	{ "{\"emails\": [\n", "\"ann@spam.example\",\n", "\"bad\"]}", "?20002" },
};

static void test_every_row_counts_beyond_the_sample(void **state)
{
	for (size_t i = 0; i < COUNT_OF(long_feeds); i++) {
		struct buf feed = { 0 }, words = { 0 }, expected = { 0 };
		struct error err;

		buf_append_string(&feed, long_feeds[i].head);
		repeat(&feed, long_feeds[i].row, MANY);
		buf_append_string(&feed, long_feeds[i].tail);
		repeat(&expected, "ann@spam.example ", MANY);
		buf_append_string(&expected, long_feeds[i].last_words);
		assert_ok(transcribe(buf_slice(&feed), &(struct feed_options){ .allows = long_feeds[i].allows }, &words,
				     &err));
		require(slice_equal(buf_slice(&words), buf_slice(&expected)));
		buf_free(&feed);
		buf_free(&words);
		buf_free(&expected);
	}
}

static const struct {
	const char *head, *filling;
	size_t times;
	const char *tail, *message;
} refused[] = {
	{ "", "xxxxxxxx", MIB / 8, "x\n", "feed:1: the line is longer than 1" },
	{ "ann@spam.example\n\n", "xxxxxxxx", MIB / 2, "", "feed:3: the line is longer than 1" },
	{ "email,why\nann@spam.example,\"", "xxxxxxx\n", MIB / 4, "",
	  "feed:2: a quote opens here and is not closed within" },
	{ "[\"", "xxxxxxxx", MIB / 2, "\"]", "a JSON value is longer than 1" },
	{ "", "\1\2x", 100, "", "not text" },
	{ "", "# a long preface\n", MANY, "a,b\nann@spam.example,us@example.org\n", "several columns" },
	{ "{\"a\": [", "\"ann@spam.example\",", MIB / 8, "\"\"], \"b\": [\"us@example.org\"]}", "several keys" },
};

static void test_refusals(void **state)
{
	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		struct buf feed = { 0 }, words = { 0 };
		struct error err;

		buf_append_string(&feed, refused[i].head);
		repeat(&feed, refused[i].filling, refused[i].times);
		buf_append_string(&feed, refused[i].tail);
		assert_fails_with(transcribe(buf_slice(&feed), &(struct feed_options){ 0 }, &words, &err),
				  refused[i].message);
		buf_free(&feed);
		buf_free(&words);
	}
}

static void widen(struct buf *out, const char *latin1, size_t width, bool big_endian)
{
	for (; *latin1; latin1++)
		for (size_t i = 0; i < width; i++)
			buf_append_char(out, i == (big_endian ? width - 1 : 0) ? *latin1 : '\0');
}

static void test_wide_encodings(void **state)
{
	static const struct {
		struct slice mark;
		size_t width;
		bool big_endian;
	} encodings[] = {
		{ { "\xff\xfe", 2 }, 2, false }, { { "\xfe\xff", 2 }, 2, true },      { { "", 0 }, 2, false },
		{ { "", 0 }, 2, true },          { { "\xff\xfe\0\0", 4 }, 4, false },
	};

	for (size_t i = 0; i < COUNT_OF(encodings); i++) {
		struct buf feed = { 0 }, words = { 0 };
		struct feed_options options = { 0 };
		struct error err;

		buf_append_slice(&feed, encodings[i].mark);
		widen(&feed, "ren\xe9@spam.example\r\nbad\r\n", encodings[i].width, encodings[i].big_endian);
		if (!encodings[i].mark.len) {
			assert_fails_with(transcribe(buf_slice(&feed), &options, &words, &err), "--encoding");
			options.encoding = encodings[i].big_endian ? "UTF-16BE" : "UTF-16LE";
		}
		assert_ok(transcribe(buf_slice(&feed), &options, &words, &err));
		assert_slice(buf_slice(&words), "rené@spam.example ?2");
		feed.len--;
		assert_fails_with(transcribe(buf_slice(&feed), &options, &words, &err), "cut short");
		buf_free(&feed);
		buf_free(&words);
	}
}

static void test_count_lines_agrees_with_a_plain_loop(void **state)
{
	char text[5000];
	uint64_t seed = 1, count = 0;

	for (size_t len = 0; len < sizeof(text); len++) {
		assert_int_equal(count_lines(slice_make(text, len)), count);
		text[len] = len % 16 == 0 || random_below(&seed, 2) ? '\n' : 'x';
		count += text[len] == '\n';
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_row_counts_beyond_the_sample),
		cmocka_unit_test(test_refusals),
		cmocka_unit_test(test_wide_encodings),
		cmocka_unit_test(test_count_lines_agrees_with_a_plain_loop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
