#include "blocklist/state/lists/list_patterns.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define CHANGE(verb, scope, rest) \
	assert_ok(scratch_db_run(&scratch, "{'op':'" verb "','list':'local','for':'" scope "'," rest "}", &err))

static const struct pattern_set *set_of(struct scratch_db *scratch, const char *scope, struct cache_block **held_r)
{
	AUTO(view_release) struct view *view = db_view(scratch->db);
	const struct pattern_set *set = NULL;
	struct error err;

	assert_ok(list_scope_patterns(view, view_find(view, "local"), slice_of(scope), held_r, &set, &err));
	return set;
}

static size_t count_matches(struct scratch_db *scratch, const char *scope)
{
	AUTO(cache_release) struct cache_block *held = NULL;
	AUTO(pattern_walk_free) struct pattern_walk walk = { 0 };
	const struct pattern_set *set = set_of(scratch, scope, &held);
	const struct pattern_line *line;
	struct error err;
	size_t count = 0;

	if (set)
		assert_ok(pattern_walk_begin(&walk, set, slice_of("ann@one.example"), &err));
	while (set && pattern_walk_next(&walk, &line, &err) > 0)
		count++;
	return count;
}

static void test_a_scopes_patterns_are_kept_until_they_change(void **state)
{
	struct cache_block *first = NULL, *second = NULL;
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	CHANGE("add", "example.org", "'entry':'a*@one.example'");
	require(set_of(&scratch, "example.org", &first));
	CHANGE("add", "example.org", "'entry':'two.example'");
	assert_ok(scratch_db_configure(&scratch, "", &err));
	set_of(&scratch, "example.org", &second);
	assert_ptr_equal(first, second);
	cache_release(&first);
	cache_release(&second);

	assert_int_equal(count_matches(&scratch, "example.net"), 0);
	CHANGE("add", "example.net", "'entry':'*n@one.example','expires':'1h'");
	assert_int_equal(count_matches(&scratch, "example.net"), 1);
	CHANGE("forget", "example.org", "'entry':'a*@one.example'");
	assert_int_equal(count_matches(&scratch, "example.org"), 0);

	scratch.now += HOUR;
	CHANGE("add", "example.net", "'entry':'an?@one.example'");
	assert_int_equal(count_matches(&scratch, "example.net"), 1);
	scratch.now -= MINUTE;
	assert_int_equal(count_matches(&scratch, "example.net"), 2);
	scratch_db_close(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(test_a_scopes_patterns_are_kept_until_they_change) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
