#include <stdio.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "blocklist/state/audit/query.h"
#include "blocklist/state/audit/writer.h"
#include "tests/support/unit.h"

enum disk_state { DISK_WORKS, DISK_FULL, DISK_STUCK };

/* A daemon's db whose clock and disk the test controls, and whose log goes to a file. */
struct rig {
	struct env env;
	struct env_calls calls;
	_Atomic uint64_t now;
	_Atomic enum disk_state disk;
	const char *dir;
	struct db *db;
	struct audit_writer *writer;
	FILE *log;
	int real_log;
};

static uint64_t read_clock(struct env *env)
{
	return ((struct rig *)env)->now;
}

static int64_t write_to_disk(struct env *env, int handle, const void *data, size_t len, uint64_t offset)
{
	struct rig *rig = (struct rig *)env;

	while (rig->disk == DISK_STUCK)
		thread_sleep(MILLISECOND);
	return rig->disk == DISK_FULL ? -ENOSPC : env_system()->calls->write(env, handle, data, len, offset);
}

static void start_daemon(struct rig *rig)
{
	struct config *config;
	struct error err;

	assert_ok(config_read(NULL, &config, &err));
	assert_ok(db_open(&rig->env, rig->dir, config, DB_SERVE, &rig->db, &err));
	config_release(&config);
	rig->log = tmpfile();
	rig->real_log = dup(STDERR_FILENO);
	require(rig->log && rig->real_log >= 0 && dup2(fileno(rig->log), STDERR_FILENO) >= 0);
	assert_ok(audit_writer_start(rig->db, &rig->writer, &err));
}

/* Gives what the log took. */
static void stop_daemon(struct rig *rig, struct buf *log)
{
	char piece[4096];

	audit_writer_stop(&rig->writer);
	dup2(rig->real_log, STDERR_FILENO);
	close(rig->real_log);
	require(fseek(rig->log, 0, SEEK_SET) == 0);
	while (log && fgets(piece, sizeof(piece), rig->log))
		buf_append_string(log, piece);
	fclose(rig->log);
	db_close(&rig->db);
}

static void rig_start(struct rig *rig, const char *dir)
{
	*rig = (struct rig){ { &rig->calls }, *env_system()->calls, 20000 * DAY, .dir = dir };
	rig->calls.now = read_clock;
	rig->calls.write = write_to_disk;
	start_daemon(rig);
}

static struct audit_id push(struct rig *rig, struct slice sender)
{
	return audit_writer_push(rig->writer, &(struct audit_record){ .action = ACTION_REJECT,
								      .role = ROLE_ENVELOPE,
								      .mail.sender = sender,
								      .list = slice_of("spam") });
}

static struct audit_counters drain(struct rig *rig)
{
	struct audit_counters counters;

	audit_writer_drain(rig->writer);
	audit_writer_get_counters(rig->writer, &counters);
	return counters;
}

static int note_sender(void *context, const struct audit_record *record, struct error *err)
{
	buf_append_slice(context, record->mail.sender);
	return 0;
}

static struct buf senders_in_trail(struct rig *rig)
{
	struct buf senders = { 0 };
	struct error err;

	assert_ok(audit_each(db_store(rig->db), &(struct audit_query){ 0 }, note_sender, &senders, &err));
	return senders;
}

static void test_order_outlasts_the_clock_and_a_restart(void **state)
{
	struct buf log = { 0 };
	struct rig rig;

	rig_start(&rig, *state);

	struct audit_id first = push(&rig, slice_of("a"));

	push(&rig, slice_of("b"));
	rig.now -= HOUR;
	push(&rig, slice_of("c\n"));
	stop_daemon(&rig, &log);
	start_daemon(&rig);
	push(&rig, slice_of("d"));
	rig.now += 2 * HOUR;
	push(&rig, slice_of("e"));
	drain(&rig);

	struct buf senders = senders_in_trail(&rig);
	uint64_t host = store_id(db_store(rig.db)) >> 32;

	stop_daemon(&rig, NULL);
	assert_slice(buf_slice(&senders), "edc\nba");
	require(host && first.host == host);
	assert_mentions(buf_string(&log), reference_format(first).text);
	assert_mentions(buf_string(&log), " action=reject list=spam ");
	assert_mentions(buf_string(&log), " sender=\"c\\x0a\" ");
	buf_free(&senders);
	buf_free(&log);
}

enum { THREADS = 4, EACH = 1000 };

static void *push_many(void *rig)
{
	for (int i = 0; i < EACH; i++)
		push(rig, slice_of("x"));
	audit_writer_drain(((struct rig *)rig)->writer);
	return NULL;
}

static void test_threads_lose_no_record(void **state)
{
	pthread_t threads[THREADS];
	struct error err;
	struct rig rig;

	rig_start(&rig, *state);
	for (int i = 0; i < THREADS; i++)
		assert_ok(thread_start(&threads[i], "mail", push_many, &rig, &err));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	struct buf senders = senders_in_trail(&rig);

	stop_daemon(&rig, NULL);
	assert_int_equal(senders.len, THREADS * EACH);
	buf_free(&senders);
}

static void test_a_full_disk_loses_counted_records(void **state)
{
	struct buf log = { 0 };
	struct rig rig;

	rig_start(&rig, *state);
	rig.disk = DISK_FULL;
	push(&rig, slice_of("a"));
	push(&rig, slice_of("b"));

	struct audit_counters full = drain(&rig), after = full;

	rig.disk = DISK_WORKS;
	while (!after.written) {
		push(&rig, slice_of("c"));
		after = drain(&rig);
	}
	stop_daemon(&rig, &log);
	require(full.dropped == 2 && !full.written && !after.waiting);
	assert_mentions(buf_string(&log), "records were lost");
	assert_mentions(buf_string(&log), "No space left");
	assert_mentions(buf_string(&log), " sender=b ");
	buf_free(&log);
}

static void test_a_stuck_disk_stalls_no_mail(void **state)
{
	enum { PUSHED = 600 };
	struct buf sender = { 0 };
	struct audit_counters counters;
	struct rig rig;

	buf_printf(&sender, "%060000d", 0);
	rig_start(&rig, *state);
	rig.disk = DISK_STUCK;
	for (int i = 0; i < PUSHED; i++)
		push(&rig, buf_slice(&sender));
	audit_writer_get_counters(rig.writer, &counters);
	rig.disk = DISK_FULL;
	stop_daemon(&rig, NULL);
	require(counters.dropped && counters.dropped + counters.waiting == PUSHED);
	buf_free(&sender);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_order_outlasts_the_clock_and_a_restart),
		scratch_test(test_threads_lose_no_record),
		scratch_test(test_a_full_disk_loses_counted_records),
		scratch_test(test_a_stuck_disk_stalls_no_mail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
