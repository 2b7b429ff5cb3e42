#include <fnmatch.h>
#include <stdio.h>

#include "tests/support/plain_patterns.h"
#include "tests/support/unit.h"

#define PICK(seed, items) (items)[random_below(seed, COUNT_OF(items))]

/* So few that subjects often hold what an expression asks for. */
static const char *const pieces[] = { "abc", "ab", "bca", "a", "b", "c", "@", ".", "cab", "-", "1", "abc" };

static void append_regex(struct buf *out, uint64_t *seed, unsigned depth);

static void append_atom(struct buf *out, uint64_t *seed, unsigned depth) // NOLINT(misc-no-recursion)
{
	static const char *const openings[] = { "(", "(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?i:", "(?|", "(?x:" };
	static const char *const others[] = {
		".",         "\\.",  "\\@",    "[ab]",    "[^a]",   "[]a|(]", "[[:alpha:]]", "[a\\]]",
		"\\d",       "\\w",  "\\b",    "^",       "$",      "\\x61",  "\\x{62}",     "\\141",
		"\\Qa|b\\E", "(?i)", "(?#a|)", "(?<=ab)", "(?<!a)", "ABC",    "(*ACCEPT)",   "\\K",
		"\\|",       "\\(",  "a{,2}",  "(?-i)",   "()",     "\\1",
	};
	uint64_t choice = random_below(seed, 10);

	if (choice < 2 && depth < 3) {
		buf_append_string(out, PICK(seed, openings));
		append_regex(out, seed, depth + 1);
		buf_append_char(out, ')');
	} else {
		buf_append_string(out, choice == 9 ? PICK(seed, others) : PICK(seed, pieces));
	}
}

static void append_regex(struct buf *out, uint64_t *seed, unsigned depth) // NOLINT(misc-no-recursion)
{
	static const char *const quantifiers[] = {
		"?", "*", "+", "{0}", "{2}", "{0,2}", "{1,}", "+?", "*+", "??", "++"
	};

	for (bool more = true; more; buf_append_string(out, more ? "|" : "")) {
		for (uint64_t count = random_below(seed, 30) ? 1 + random_below(seed, 3) : 0; count; count--) {
			append_atom(out, seed, depth);
			if (!random_below(seed, 4))
				buf_append_string(out, PICK(seed, quantifiers));
		}
		more = !random_below(seed, depth ? 2 : 5);
	}
}

static void append_line(struct buf *table, uint64_t *seed, enum pattern_op op)
{
	AUTO(buf_free) struct buf regex = { 0 };
	struct error err;
	char shown[24];

	do {
		buf_clear(&regex);
		append_regex(&regex, seed, 0);
	} while (pattern_check(buf_slice(&regex), &err) < 0);
	snprintf(shown, sizeof(shown), "%zu", table->len);
	pattern_line_append(table, &(struct pattern_line){ op, slice_of(shown), buf_slice(&regex), slice_of("") });
}

static struct pattern_set *set_of(struct slice table)
{
	struct pattern_set *set = NULL;
	struct buf copy = { 0 };
	struct error err;

	buf_append_slice(&copy, table);
	assert_ok(pattern_set_create(&copy, &set, &err));
	return set;
}

/* `ops` has the operations to choose from. */
static void compare_random_tables(const char *ops, uint64_t tables, size_t lines)
{
	const size_t subjects = 40;
	size_t matched = 0;

	for (uint64_t first = 1; first <= tables; first++) {
		AUTO(buf_free) struct buf table = { 0 }, subject = { 0 };
		uint64_t seed = first;

		for (size_t i = 0; i < lines; i++)
			append_line(&table, &seed, (enum pattern_op)ops[random_below(&seed, strlen(ops))]);

		AUTO(pattern_set_destroy) struct pattern_set *set = set_of(buf_slice(&table));

		for (size_t i = 0; i < subjects; i++) {
			buf_clear(&subject);
			for (uint64_t count = random_below(&seed, 9); count; count--)
				buf_append_string(&subject, PICK(&seed, pieces));

			int count = plain_patterns_compare(buf_slice(&table), set, buf_slice(&subject));

			if (count < 0)
				fail_msg("seed %ju differs for '%.*s':\n%.*s", (uintmax_t)first,
					 SLICE_ARGS(buf_slice(&subject)), SLICE_ARGS(buf_slice(&table)));
			matched += (size_t)count;
		}
	}
	assert_in_range(matched, tables * lines * subjects / 20, tables * lines * subjects * 3 / 4);
}

static void test_the_index_loses_no_match(void **state)
{
	compare_random_tables("=", 500, 5);
	compare_random_tables("=", 10, 200);
}

static void test_conditions_and_negation(void **state)
{
	compare_random_tables("======!iuee", 50, 20);
}

static void append_random(struct buf *out, uint64_t *seed, const char *letters, uint64_t most)
{
	for (uint64_t count = 1 + random_below(seed, most); count; count--)
		buf_append_char(out, letters[random_below(seed, strlen(letters))]);
}

static void test_globs_match_as_fnmatch_does(void **state)
{
	uint64_t seed = 1;
	size_t matched = 0;

	for (unsigned i = 0; i < 1000; i++) {
		AUTO(buf_free) struct buf glob = { 0 }, regex = { 0 }, table = { 0 }, subject = { 0 };
		AUTO(pattern_walk_free) struct pattern_walk walk = { 0 };
		const struct pattern_line *line;
		struct error err;

		append_random(&glob, &seed, "aaAb.***?", 7);
		pattern_to_regex(buf_slice(&glob), &regex);
		pattern_line_append(&table, &(struct pattern_line){ PATTERN_MATCH, buf_slice(&glob), buf_slice(&regex),
								    slice_of("") });
		buf_append_char(&glob, '\0');

		AUTO(pattern_set_destroy) struct pattern_set *set = set_of(buf_slice(&table));

		for (unsigned j = 0; j < 30; j++) {
			buf_clear(&subject);
			append_random(&subject, &seed, "aaab.", 9);
			buf_append_char(&subject, '\0');
			assert_ok(pattern_walk_begin(&walk, set, slice_of(subject.data), &err));

			int wanted = fnmatch(glob.data, subject.data, FNM_CASEFOLD) == 0;

			if (pattern_walk_next(&walk, &line, &err) != wanted)
				fail_msg("%s against %s", glob.data, subject.data);
			matched += (size_t)wanted;
		}
	}
	assert_in_range(matched, 3000, 27000);
}

static void test_a_runaway_pattern_fails_the_lookup(void **state)
{
	AUTO(pattern_set_destroy) struct pattern_set *set = set_of(slice_of("=slow\t^(a+)+$\t\n"));
	AUTO(pattern_walk_free) struct pattern_walk walk = { 0 };
	const struct pattern_line *line;
	struct error err;

	assert_ok(pattern_walk_begin(&walk, set, slice_of("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa@a"), &err));
	assert_fails_with(pattern_walk_next(&walk, &line, &err), "slow");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_index_loses_no_match),
		cmocka_unit_test(test_conditions_and_negation),
		cmocka_unit_test(test_globs_match_as_fnmatch_does),
		cmocka_unit_test(test_a_runaway_pattern_fails_the_lookup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
