/* The simulated machine must be as cruel as it claims, or the rigs prove nothing. */
#include "tests/store/rigs/rig.h"

static struct file *create(struct sim *sim, const char *path, size_t len)
{
	char data[4 * DISK_SECTOR];
	struct file *file;
	struct error err;

	memset(data, 'x', sizeof(data));
	assert_ok(file_open(sim_env(sim), path, OPEN_CREATE, &file, &err));
	assert_ok(file_write(file, data, len, 0, &err));
	return file;
}

/* Whether the file is there after a cut. */
static bool read_after(struct sim *sim, enum cut cut, const char *path, struct buf *content)
{
	struct sim *clone = sim_clone(sim);
	struct error err;

	sim_cut_power(clone, cut);
	buf_clear(content);

	bool found = env_read_file(sim_env(clone), path, content, &err) == 0;

	sim_destroy(&clone);
	return found;
}

static void test_a_name_and_its_content_are_synced_apart(void **state)
{
	struct sim *sim = sim_create(1);
	struct file *synced = create(sim, "/synced", 10), *unsynced = create(sim, "/unsynced", 10);
	struct buf content = { 0 };
	struct error err;

	assert_ok(file_sync(synced, &err));
	assert_false(read_after(sim, CUT_DROP, "/synced", &content));
	assert_ok(env_sync_dir(sim_env(sim), "/", &err));
	assert_true(read_after(sim, CUT_DROP, "/synced", &content) && content.len == 10);
	assert_true(read_after(sim, CUT_DROP, "/unsynced", &content) && content.len == 0);
	assert_ok(env_rename(sim_env(sim), "/synced", "/unsynced", &err));
	assert_true(read_after(sim, CUT_DROP, "/unsynced", &content) && content.len == 0);
	assert_true(read_after(sim, CUT_KEEP_NAMES, "/unsynced", &content) && content.len == 10);
	file_close(&synced);
	file_close(&unsynced);
	buf_free(&content);
	sim_destroy(&sim);
}

static void test_sectors_land_in_any_order_and_tear(void **state)
{
	struct sim *sim = sim_create(1);
	struct file *file = create(sim, "/file", 2 * DISK_SECTOR);
	struct buf content = { 0 };
	bool reordered = false, torn = false;

	for (int i = 0; i < 200; i++) {
		if (read_after(sim, CUT_SCATTER, "/file", &content) && content.len > DISK_SECTOR) {
			reordered |= !content.data[0] && content.data[DISK_SECTOR];
			torn |= content.data[0] && !content.data[DISK_SECTOR - 1];
		}
	}
	assert_true(reordered && torn);
	file_close(&file);
	buf_free(&content);
	sim_destroy(&sim);
}

static void test_a_second_sync_does_not_save_what_the_first_lost(void **state)
{
	struct buf content = { 0 };
	struct error err;
	bool lost = false;

	for (uint64_t seed = 0; seed < 10; seed++) {
		struct sim *sim = sim_create(seed);
		struct file *file = create(sim, "/file", 1);

		sim_set_fault(sim, (struct fault){ CALL_SYNC, EIO });
		assert_fails_with(file_sync(file, &err), "/file");
		assert_ok(file_sync(file, &err));
		assert_true(read_after(sim, CUT_KEEP_NAMES, "/file", &content) && content.len == 1);
		lost |= content.data[0] != 'x';
		file_close(&file);
		sim_destroy(&sim);
	}
	assert_true(lost);
	buf_free(&content);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_name_and_its_content_are_synced_apart),
		cmocka_unit_test(test_sectors_land_in_any_order_and_tear),
		cmocka_unit_test(test_a_second_sync_does_not_save_what_the_first_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
