/* The first line is a subject. Each of the others is an operation's character and a regular expression. */
#include "base/text.h"
#include "base/words.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/plain_patterns.h"

/* More could use up the time that a set has for one subject. */
#define LINES_MAX 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf subject = { 0 }, table = { 0 }, copy = { 0 };
	AUTO(pattern_set_destroy) struct pattern_set *set = NULL;
	struct slice rest = slice_make(data, size), line;
	struct error err;

	if (!take_line(&rest, &line))
		return 0;
	append_lower_case(&subject, line);
	for (size_t count = 0; count < LINES_MAX && take_line(&rest, &line) && line.len; count++) {
		struct slice regex = slice_skip(line, 1);
		char shown[] = { (char)('a' + count), '\0' };

		if (ascii_is_among(line.data[0], "=!iue") && text_is_printable(line) && pattern_check(regex, &err) == 0)
			pattern_line_append(&table, &(struct pattern_line){ (enum pattern_op)line.data[0],
									    slice_of(shown), regex, slice_of("") });
	}
	buf_append_slice(&copy, buf_slice(&table));
	if (pattern_set_create(&copy, &set, &err) < 0 ||
	    plain_patterns_compare(buf_slice(&table), set, buf_slice(&subject)) < 0)
		abort();
	return 0;
}
