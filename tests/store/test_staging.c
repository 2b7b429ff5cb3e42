#include <unistd.h>

#include "store/staging.h"
#include "tests/support/unit.h"

static void test_only_unheld_folders_are_cleared(void **state)
{
	char abandoned[PATH_MAX], foreign[PATH_MAX], run[PATH_MAX];
	struct staging *first, *second;
	struct error err;

	assert_ok(staging_create(env_system(), *state, &first, &err));
	assert_ok(staging_find_run(*state, "0123456789abcdef", abandoned, &err));
	assert_ok(env_make_dir(env_system(), abandoned, &err));
	assert_ok(path_format(foreign, &err, "%s/staging-notes", (char *)*state));
	assert_ok(env_make_dir(env_system(), foreign, &err));

	assert_ok(staging_create(env_system(), *state, &second, &err));
	assert_int_equal(access(abandoned, F_OK), -1);
	assert_int_equal(access(foreign, F_OK), 0);
	assert_int_equal(access(staging_path(first), F_OK), 0);
	assert_string_not_equal(staging_id(first), staging_id(second));

	assert_ok(staging_find_run(*state, staging_id(first), run, &err));
	assert_string_equal(run, staging_run_path(first));
	assert_ok(env_make_dir(env_system(), run, &err));
	staging_destroy(&first);
	assert_int_equal(access(run, F_OK), -1);
	staging_destroy(&second);
}

static void test_an_id_cannot_name_a_path(void **state)
{
	static const char *const ids[] = {
		NULL, "", "0123", "../../0123456789", "0123456789abcdef/..", "0123456789ABCDEF"
	};
	char path[PATH_MAX];
	struct error err;

	for (size_t i = 0; i < COUNT_OF(ids); i++)
		assert_fails_with(staging_find_run("state", ids[i], path, &err), "staging id");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_only_unheld_folders_are_cleared),
		cmocka_unit_test(test_an_id_cannot_name_a_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
