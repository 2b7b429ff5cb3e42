#include "tests/support/plain_patterns.h"

static int matches(struct regex_matcher *matcher, struct slice regex, struct slice subject)
{
	struct error err;
	pcre2_code *code = regex_compile(regex, &err);
	int result = code ? regex_match(matcher, code, subject, &err) : -1;

	pcre2_code_free(code);
	return result;
}

static void skip_block(struct slice *table)
{
	struct pattern_line line;

	for (size_t depth = 1; depth && pattern_line_take(table, &line);) {
		depth += line.op == PATTERN_IF || line.op == PATTERN_UNLESS;
		depth -= line.op == PATTERN_ENDIF;
	}
}

static int next_match(struct regex_matcher *matcher, struct slice *table, struct slice subject,
		      struct pattern_line *line_r)
{
	while (pattern_line_take(table, line_r)) {
		if (line_r->op == PATTERN_ENDIF)
			continue;

		int result = matches(matcher, line_r->regex, subject);

		if (result < 0)
			return -1;
		if (line_r->op == (result ? PATTERN_MATCH : PATTERN_MISMATCH))
			return 1;
		if (line_r->op == (result ? PATTERN_UNLESS : PATTERN_IF))
			skip_block(table);
	}
	return 0;
}

int plain_patterns_compare(struct slice table, const struct pattern_set *set, struct slice subject)
{
	AUTO(regex_matcher_free) struct regex_matcher matcher = { 0 };
	AUTO(pattern_walk_free) struct pattern_walk walk = { 0 };
	struct error err;

	if (pattern_walk_begin(&walk, set, subject, &err) < 0)
		return -1;
	for (int count = 0;; count++) {
		const struct pattern_line *got = NULL;
		struct pattern_line wanted;
		int more = next_match(&matcher, &table, subject, &wanted);

		if (more < 0)
			return count;
		if (pattern_walk_next(&walk, &got, &err) != more)
			return -1;
		if (!more)
			return count;
		if (!slice_equal(got->shown, wanted.shown) ||
		    (wanted.op == PATTERN_MATCH &&
		     !slice_equal(regex_group(&walk.matcher, 1), regex_group(&matcher, 1))))
			return -1;
	}
}
