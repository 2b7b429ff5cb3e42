/* Tests that are tables of feeds and what each gives. */
#pragma once

#include "tests/support/unit.h"
#include "tests/tools/loader/transcript.h"

#define ANN "ann@spam.example"
#define BOB "bob@spam.example"
#define US "us@example.org"
#define BOTH ANN " " BOB

/* What is expected is a transcript or, after "error: ", a part of the message. */
struct sample {
	const char *text, *expected;
	struct feed_options options;
};

static inline bool reads_as_expected(const struct sample *sample)
{
	const char *expected = sample->expected;
	bool fails = slice_starts_with_word(slice_of(expected), "error: "), agrees;
	struct buf words = { 0 };
	struct error err;

	if (transcribe(slice_of(sample->text), &sample->options, &words, &err) < 0) {
		buf_printf(&words, " error: %s", err.text);
		agrees = fails && strstr(err.text, expected + strlen("error: "));
	} else {
		agrees = strcmp(buf_string(&words), expected) == 0;
	}
	if (!agrees)
		print_error("%s\n\tgave: %s\n\tnot:  %s\n\n", sample->text, buf_string(&words), expected);
	buf_free(&words);
	return agrees;
}

#define FORMAT_TEST(samples) \
	static void test_##samples(void **state) \
	{ \
		size_t wrong = 0; \
		for (size_t i = 0; i < COUNT_OF(samples); i++) \
			wrong += !reads_as_expected(&(samples)[i]); \
		assert_int_equal(wrong, 0); \
	}
