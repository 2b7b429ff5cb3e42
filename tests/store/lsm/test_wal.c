#include "store/lsm/files/layout.h"
#include "store/lsm/files/wal.h"
#include "tests/store/lsm/samples.h"

#define NUMBER 3
#define CHANGES "some changes"
#define HEADER_BYTES 44
#define RECORD_BYTES (28 + sizeof(CHANGES) - 1)

static int count_record(void *context, const struct wal_record *record, struct error *err)
{
	int *count = context;

	assert_int_equal(record->sequence, ++*count);
	assert_int_equal(record->timestamp, 100 + *count);
	assert_slice(record->changes, CHANGES);
	return 0;
}

/* How many records there are, or -1. */
static int replay(const char *path, bool *appendable_r, struct error *err)
{
	struct wal *wal;
	int count = 0;
	int result = wal_replay(env_system(), path, NUMBER, count_record, &count, &wal, err);

	*appendable_r = wal != NULL;
	wal_close(&wal);
	return result < 0 ? -1 : count;
}

static void append(struct wal *wal, uint64_t sequence, bool sync)
{
	struct error err;

	wal_add(wal, &(struct wal_record){ sequence, 100 + sequence, slice_of(CHANGES) });
	assert_ok(wal_commit(wal, sync, &err));
}

static void write_wal(const char *dir, uint64_t synced, uint64_t total, char path_r[PATH_MAX], struct buf *content)
{
	struct error err;
	struct wal *wal;

	assert_ok(layout_path(dir, NUMBERED_WAL, NUMBER, path_r, &err));
	assert_ok(wal_create(env_system(), path_r, NUMBER, &wal, &err));
	for (uint64_t sequence = 1; sequence <= total; sequence++) {
		append(wal, sequence, sequence <= synced);
		wal_note_sync(wal);
	}
	wal_close(&wal);
	assert_ok(env_read_file(env_system(), path_r, content, &err));
}

static void test_a_clean_wal_is_appended_to_within_its_padding(void **state)
{
	struct buf before = { 0 }, after = { 0 };
	char path[PATH_MAX];
	struct error err;
	struct wal *wal;
	bool appendable;

	write_wal(*state, 1, 1, path, &before);
	for (int total = 1; total < 5; total++) {
		int count = 0;

		assert_ok(wal_replay(env_system(), path, NUMBER, count_record, &count, &wal, &err));
		require(wal);
		append(wal, (uint64_t)total + 1, true);
		wal_close(&wal);
	}
	assert_int_equal(replay(path, &appendable, &err), 5);
	assert_ok(env_read_file(env_system(), path, &after, &err));
	assert_int_equal(after.len, before.len);
	buf_free(&before);
	buf_free(&after);
}

static void assert_outcome(const char *path, struct slice content, size_t spoiled_at, size_t synced)
{
	size_t whole = spoiled_at < HEADER_BYTES ? 0 : (spoiled_at - HEADER_BYTES) / RECORD_BYTES;
	struct error err;
	bool appendable;

	put_file(env_system(), path, content);
	if (whole < synced)
		assert_fails_with(replay(path, &appendable, &err), path);
	else
		assert_int_equal(replay(path, &appendable, &err), whole);
	assert_int_equal(appendable, content.len == HEADER_BYTES + synced * RECORD_BYTES);
}

/* Even the last record that was synced, with nothing after it to vouch for it. */
static void test_only_what_follows_the_last_sync_may_be_torn(void **state)
{
	struct buf content = { 0 };
	char path[PATH_MAX];

	write_wal(*state, 2, 4, path, &content);
	for (size_t at = 0; at < HEADER_BYTES + 4 * RECORD_BYTES; at++) {
		assert_outcome(path, slice_make(content.data, at), at, 2);
		if (at >= SIGNATURE_BYTES && at < HEADER_BYTES)
			continue;
		content.data[at] ^= 0x10;
		assert_outcome(path, buf_slice(&content), at, 2);
		content.data[at] ^= 0x10;
	}
	buf_free(&content);
}

static void test_one_mark_is_enough(void **state)
{
	struct buf content = { 0 };
	char path[PATH_MAX];
	struct error err;
	bool appendable;

	write_wal(*state, 3, 3, path, &content);
	for (size_t at = SIGNATURE_BYTES; at < HEADER_BYTES; at++) {
		content.data[at] ^= 1;
		put_file(env_system(), path, buf_slice(&content));
		assert_int_equal(replay(path, &appendable, &err), 3);
		content.data[at] ^= 1;
	}
	memset(content.data + SIGNATURE_BYTES, 0, HEADER_BYTES - SIGNATURE_BYTES);
	put_file(env_system(), path, buf_slice(&content));
	assert_fails_with(replay(path, &appendable, &err), "header");
	buf_free(&content);
}

/* As a kill leaves it: the header is behind, by any distance. */
static void test_the_marks_between_records_vouch_for_them(void **state)
{
	struct buf content = { 0 };
	char path[PATH_MAX], copy[PATH_MAX];
	struct error err;
	struct wal *wal;
	bool appendable;

	assert_ok(layout_path(*state, NUMBERED_WAL, NUMBER, path, &err));
	assert_ok(path_format(copy, &err, "%s.copy", path));
	assert_ok(wal_create(env_system(), path, NUMBER, &wal, &err));
	for (int total = 1; total <= 400; total++) {
		append(wal, (uint64_t)total, total % 10 == 0 || total % 10 == 1);
		if (total % 10 != 1)
			continue;
		assert_int_equal(replay(path, &appendable, &err), total);
		assert_true(appendable);
		buf_clear(&content);
		assert_ok(env_read_file(env_system(), path, &content, &err));

		char *last = content.data + content.len - sizeof(CHANGES);

		while (memcmp(last, CHANGES, sizeof(CHANGES) - 1) != 0)
			last--;
		*last ^= 1;
		put_file(env_system(), copy, buf_slice(&content));
		assert_fails_with(replay(copy, &appendable, &err), "synced record");
	}
	wal_close(&wal);
	buf_free(&content);
}

static void test_a_wal_under_another_number_is_damage(void **state)
{
	struct buf content = { 0 };
	char path[PATH_MAX];
	struct error err;
	int count = 0;

	write_wal(*state, 1, 1, path, &content);
	assert_fails_with(wal_replay(env_system(), path, NUMBER + 1, count_record, &count, NULL, &err), "damaged");
	buf_free(&content);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_a_clean_wal_is_appended_to_within_its_padding),
		scratch_test(test_only_what_follows_the_last_sync_may_be_torn),
		scratch_test(test_one_mark_is_enough),
		scratch_test(test_the_marks_between_records_vouch_for_them),
		scratch_test(test_a_wal_under_another_number_is_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
