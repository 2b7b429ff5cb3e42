/* A sample of every format, saved with every pair of people's habits, gives what the clean one does. */
#include "base/words.h"
#include "tests/support/unit.h"
#include "tests/tools/loader/transcript.h"

#define BOTH "ann@spam.example bob@spam.example"

enum habit {
	TITLE = 1 << 0,
	COMMENTS = 1 << 1,
	CAPITALS = 1 << 2,
	BLANK_ROWS = 1 << 3,
	PADDING = 1 << 4,
	NO_BREAK_SPACES = 1 << 5,
	BYTE_ORDER_MARK = 1 << 6,
	CRLF = 1 << 7,
	CR = 1 << 8,
	NO_FINAL_NEWLINE = 1 << 9,
	NOTES = 1 << 10,
	QUOTES = 1 << 11,
	EXTRA_COLUMN = 1 << 12,
	SEMICOLONS = 1 << 13,
	TABS = 1 << 14,
	HABITS_END = 1 << 15,
};

/* In a sample, braces stand around what may be quoted and ^ is a table's separator. */
static const struct {
	const char *text, *entries;
	unsigned unthinkable;
} samples[] = {
	{ "{ann@spam.example}\n{bob@spam.example}\n", BOTH },
	{ "{one.example}\n{two.example}\n{.three.example}\n", "one.example two.example .three.example" },
	{ "{93942e96f5acd83e2e047ad8fe03114d}\n{a3942e96f5acd83e2e047ad8fe03114d}\n", "#md5 #md5" },
	{ "{Ann Lee <ann@spam.example>}\n{Bob <bob@spam.example>}\n", BOTH },
	{ "{email}\n{ann@spam.example}\n{bob@spam.example}\n", BOTH },
	{ "{name}^{email}\n{Ann Lee}^{ann@spam.example}\n{Bob}^{bob@spam.example}\n", BOTH },
	{ "{wer}^{wann}\n{ann@spam.example}^{3 May}\n{bob@spam.example}^{4 May}\n", BOTH },
	{ "{17}^{ann@spam.example}^{2026-05-03}\n{18}^{bob@spam.example}^{2026-05-04}\n", BOTH },
	{ "{spam.example} REJECT\n{ann@spam.example} OK\n{b.example} 550 Go away\n",
	  "spam.example !ann@spam.example b.example" },
	{ "From:ann@spam.example REJECT\nFrom:bob@spam.example ERROR:550 No\n", BOTH },
	{ "blocklist_from {ann@spam.example}\nwelcomelist_from {*@b.example}\n", "ann@spam.example !@b.example",
	  EXTRA_COLUMN },
	{ "127.0.0.1 localhost\n0.0.0.0 {one.example}\n0.0.0.0 {two.example}\n", "one.example two.example",
	  EXTRA_COLUMN },
	{ "[\n\"ann@spam.example\",\n\"bob@spam.example\"\n]\n", BOTH, NOTES | EXTRA_COLUMN | NO_BREAK_SPACES },
};

static void append_line(struct buf *out, struct slice line, unsigned habits)
{
	const char *separator = habits & SEMICOLONS ? ";" : habits & TABS ? "\t" : ",";
	const char *padding = habits & NO_BREAK_SPACES ? "\u00a0" : habits & PADDING ? "  " : "";

	buf_append_string(out, padding);
	for (size_t i = 0; i < line.len; i++) {
		char c = line.data[i];

		if (c == '{' || c == '}')
			buf_append_string(out, habits & QUOTES ? "\"" : "");
		else if (c == '^')
			buf_printf(out, "%s%s%s", padding, separator, padding);
		else if (c == ' ')
			buf_append_string(out, *padding                                   ? padding
					       : habits & TABS && line.data[i - 1] == '}' ? "\t"
											  : " ");
		else
			buf_append_char(out, (char)(habits & CAPITALS && c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c));
	}
	if (habits & EXTRA_COLUMN)
		buf_printf(out, "%sspam", separator);
	buf_printf(out, "%s%s", habits & NOTES ? " # since May, twice" : "", padding);
}

static void save(struct buf *out, const char *text, unsigned habits)
{
	const char *end = habits & CRLF ? "\r\n" : habits & CR ? "\r" : "\n";
	struct slice rest = slice_of(text), line;

	if (habits & BYTE_ORDER_MARK)
		buf_append_string(out, "\ufeff");
	if (habits & TITLE)
		buf_printf(out, "Blocked senders, March 2026%s", end);
	if (habits & COMMENTS)
		buf_printf(out, "# From us@example.org, \"daily%s; kept by hand%s// email, reason%s", end, end, end);
	while (take_line(&rest, &line)) {
		if (habits & BLANK_ROWS)
			buf_printf(out, " %s", end);
		append_line(out, line, habits);
		if (rest.len || !(habits & NO_FINAL_NEWLINE))
			buf_append_string(out, end);
	}
}

static bool reads_the_same(const char *text, const char *entries, unsigned habits)
{
	struct buf saved = { 0 }, words = { 0 };
	struct error err;

	save(&saved, text, habits);
	if (transcribe(buf_slice(&saved), &(struct feed_options){ 0 }, &words, &err) < 0)
		buf_append_string(&words, err.text);
	bool same = slice_equal(buf_slice(&words), slice_of(entries));

	if (!same)
		print_error("%s\n\tgave: %s\n", buf_string(&saved), buf_string(&words));
	buf_free(&saved);
	buf_free(&words);
	return same;
}

static void test_every_pair_of_habits(void **state)
{
	size_t wrong = 0;

	for (size_t i = 0; i < COUNT_OF(samples); i++)
		for (unsigned first = 1; first < HABITS_END; first *= 2)
			for (unsigned second = first; second < HABITS_END; second *= 2)
				wrong += !reads_the_same(samples[i].text, samples[i].entries,
							 (first | second) & ~samples[i].unthinkable);
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_every_pair_of_habits) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
