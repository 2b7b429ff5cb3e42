#include <unistd.h>

#include "tests/support/unit.h"

static void test_files_and_folders(void **state)
{
	struct env *env = env_system();
	struct buf content = { 0 };
	struct file *file = NULL;
	struct error err;
	char room[8];

	require(chdir(*state) == 0);
	assert_ok(env_make_dir(env, "a/b/c/", &err));
	assert_ok(file_open(env, "a/b/f", OPEN_CREATE, &file, &err));
	assert_ok(file_write(file, "hello", 5, 0, &err));
	assert_fails_with(file_read(file, room, 6, 0, &err), "a/b/f is damaged");
	file_close(&file);
	assert_fails_with(file_open(env, "a/b/f", OPEN_CREATE, &file, &err), "cannot create a/b/f");
	assert_ok(env_read_file(env, "a/b/f", &content, &err));
	assert_slice(buf_slice(&content), "hello");
	buf_free(&content);
}

static void test_removing_follows_no_link(void **state)
{
	struct error err;

	require(chdir(*state) == 0);
	assert_ok(env_make_dir(env_system(), "kept/inner", &err));
	assert_ok(env_make_dir(env_system(), "gone/inner", &err));
	require(symlink("../kept", "gone/link") == 0);
	assert_ok(env_remove(env_system(), "gone", &err));
	assert_ok(env_remove(env_system(), "gone", &err));
	assert_int_equal(access("gone", F_OK), -1);
	assert_int_equal(access("kept/inner", F_OK), 0);
}

static void test_a_folder_has_one_lock_holder(void **state)
{
	struct file *first = NULL, *second = NULL;
	struct error err;

	assert_ok(file_open(env_system(), *state, OPEN_LOCK, &first, &err));
	assert_ok(file_open(env_system(), *state, OPEN_LOCK, &second, &err));
	assert_ok(file_lock(first, &err));
	assert_fails_with(file_lock(second, &err), "cannot lock");
	assert_int_equal(err.code, EWOULDBLOCK);
	file_close(&first);
	assert_ok(file_lock(second, &err));
	file_close(&second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_files_and_folders),
		scratch_test(test_removing_follows_no_link),
		scratch_test(test_a_folder_has_one_lock_holder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
