#include <stdio.h>

#include "base/units.h"
#include "blocklist/service/erase/trail.h"
#include "blocklist/state/audit/keys.h"
#include "blocklist/state/audit/ranking.h"
#include "blocklist/state/audit/size_limit.h"
#include "blocklist/state/audit/summary.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define START (20000 * DAY)

struct trail {
	struct scratch_db scratch;
	struct store *store;
	struct audit_keys keys;
	struct batch batch;
};

static void trail_open(struct trail *trail, const char *dir)
{
	struct error err;

	*trail = (struct trail){ 0 };
	scratch_db_open(&trail->scratch, dir, "");
	trail->store = db_store(trail->scratch.db);
	assert_ok(audit_keys_init(&trail->keys, &err));
}

static void trail_close(struct trail *trail)
{
	audit_keys_free(&trail->keys);
	batch_free(&trail->batch);
	scratch_db_close(&trail->scratch);
}

static void put(struct trail *trail, uint64_t time, const char *sender, const char *recipient, const char *header)
{
	struct audit_record record = { .id = { time, 0, 7 },
				       .time = time,
				       .action = ACTION_REJECT,
				       .role = header ? ROLE_HEADERS : ROLE_ENVELOPE,
				       .mail.sender = slice_of(sender),
				       .mail.recipient = slice_of(recipient),
				       .header_address = slice_of(header),
				       .list = slice_of(header ? "phish" : "spam") };
	struct error err;

	trail->scratch.now = time;
	batch_clear(&trail->batch);
	assert_ok(audit_put(&trail->keys, &trail->batch, &record, &err));
	assert_ok(store_write(trail->store, &trail->batch, false, &err));
}

static void put_examples(struct trail *trail)
{
	put(trail, START + 1, "Ann+x@Spam.example", "bob@example.org", NULL);
	put(trail, START + 2, "eve@mx.spam.example", "ANN@spam.example", NULL);
	put(trail, START + 3, "list@good.example", "bob@example.org", "\"ann\"@spam.example");
	put(trail, START + 4, "SRS0=h=TT=spam.example=ann@relay.example", "carl@example.org", NULL);
	put(trail, START + 5, "", "bob@example.org", "b.ig@gmail.com");
	put(trail, START + 6, "Odd\xff@spam.example", "carl@example.org", NULL);
}

static int note_time(void *context, const struct audit_record *record, struct error *err)
{
	buf_printf(context, "%d", (int)(record->time - START));
	return 0;
}

static void assert_finds(struct trail *trail, struct audit_query query, const char *times)
{
	struct buf found = { 0 };
	struct error err;

	assert_ok(audit_each(trail->store, &query, note_time, &found, &err));
	assert_slice(buf_slice(&found), times);
	buf_free(&found);
}

static void test_queries(void **state)
{
	static const struct {
		struct audit_query query;
		const char *times;
	} queries[] = {
		{ { 0 }, "654321" },
		{ { .limit = 2 }, "65" },
		{ { .since = START + 2, .until = START + 4 }, "432" },
		{ { .list = "phish" }, "53" },
		{ { .list = "phish", .effort = 2 }, "5" },
		{ { "<ANN@spam.example.>" }, "431" },
		{ { "ann+X@spam.example" }, "1" },
		{ { "ann@spam.example", .since = START + 3, .until = START + 3 }, "3" },
		{ { "ann@spam.example", "Bob@example.org" }, "31" },
		{ { "big@googlemail.com" }, "5" },
		{ { "<>" }, "5" },
		{ { "odd\xff@spam.example" }, "6" },
		{ { "spam.example" }, "64321" },
		{ { ".spam.example" }, "2" },
		{ { "@spam.example", "carl@example.org" }, "64" },
		{ { .recipient = "ann@spam.example" }, "2" },
		{ { "bob@example.org" }, "" },
	};
	struct trail trail;
	struct error err;

	trail_open(&trail, *state);
	put_examples(&trail);
	for (int flushed = 0; flushed < 2; flushed++) {
		for (size_t i = 0; i < COUNT_OF(queries); i++)
			assert_finds(&trail, queries[i].query, queries[i].times);
		assert_ok(store_flush(trail.store, &err));
	}
	trail_close(&trail);
}

static void test_references(void **state)
{
	static const char *const wrong[] = { "",
					     "ann@spam.example",
					     "1JTQ4W8M2KD-2F3KQ1",
					     "1JTQ4W8M2KD-ZZZZZZZ",
					     "1JTQ4W8M2KD-2F3KQ1Z-",
					     "1JTQ4W8M2KU-2F3KQ1Z" };
	struct audit_id id;
	uint64_t seed = 1;

	for (unsigned round = 0; round < 1000; round++) {
		struct audit_id made = { random_below(&seed, 100000 * DAY),
					 (uint32_t)(random_next(&seed) >> 32 >> round % 33),
					 (uint32_t)random_next(&seed) };

		require(reference_parse(slice_of(reference_format(made).text), &id));
		assert_memory_equal(&id, &made, sizeof(id));
	}
	require(reference_parse(slice_of("ljtq4w8m2ko-2f3kqIz"), &id));
	assert_string_equal(reference_format(id).text, "1JTQ4W8M2K0-2F3KQ1Z");
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_false(reference_parse(slice_of(wrong[i]), &id));
}

/* These bytes are on users' disks. */
static void test_format_1_stays_readable(void **state)
{
	char bytes[] = "\1\5\0\0\0\0\0\0\0\2\7\0\0\0\1\6\2\3\1c\1q\1s\1r\1h\1l\1e";
	struct slice whole = slice_make(bytes, sizeof(bytes) - 1);
	struct audit_record record;
	struct buf again = { 0 };
	struct error err;

	assert_ok(audit_record_decode(whole, &record, &err));
	require(record.id.time == 5 && record.id.sequence == 2 && record.id.host == 7 && record.time == 4);
	require(record.action == ACTION_REJECT && record.role == ROLE_HEADERS && record.shadow && record.by_hand);
	assert_slice(record.mail.sender, "s");
	assert_slice(record.entry, "e");
	audit_record_encode(&again, &record);
	require(slice_equal(buf_slice(&again), whole));
	buf_free(&again);
	for (size_t len = 0; len < whole.len; len++)
		assert_fails_with(audit_record_decode(slice_make(bytes, len), &record, &err), "damaged");
	bytes[0]++;
	assert_fails_with(audit_record_decode(whole, &record, &err), "newer");
}

static void test_erasing_leaves_no_copy(void **state)
{
	struct audit_record record;
	struct buf room = { 0 };
	struct trail trail;
	struct error err;
	uint64_t erased;

	trail_open(&trail, *state);
	put_examples(&trail);
	assert_int_equal(audit_find(trail.store, (struct audit_id){ START + 1, 0, 7 }, &room, &record, &err), 1);
	assert_int_equal(audit_find(trail.store, (struct audit_id){ START + 1, 0, 8 }, &room, &record, &err), 0);
	assert_ok(audit_erase(trail.store, slice_of("Ann@SPAM.example"), "+", &erased, &err));
	assert_int_equal(erased, 4);
	assert_int_equal(audit_find(trail.store, (struct audit_id){ START + 1, 0, 7 }, &room, &record, &err), 0);
	assert_finds(&trail, (struct audit_query){ 0 }, "65");
	assert_finds(&trail, (struct audit_query){ .recipient = "bob@example.org" }, "5");
	assert_finds(&trail, (struct audit_query){ "eve@mx.spam.example" }, "");
	buf_free(&room);
	trail_close(&trail);
}

static int note_oldest(void *context, const struct audit_record *record, struct error *err)
{
	*(uint64_t *)context = record->time;
	return 0;
}

static void test_the_oldest_go_past_max_size_and_keep(void **state)
{
	enum { BURST = 3000 };
	const uint64_t burst_start = START + 20 * DAY;
	atomic_bool stop = false;
	uint64_t oldest = 0;
	struct trail trail;
	struct error err;

	trail_open(&trail, *state);
	put_examples(&trail);
	for (uint64_t i = 0; i < BURST; i++)
		put(&trail, burst_start + i, "ann@spam.example", "bob@example.org", NULL);
	assert_ok(store_flush(trail.store, &err));

	uint64_t max_size = audit_size(trail.store) / 2;

	assert_int_equal(audit_shrink(trail.store, max_size, &stop, &err), 1);
	assert_in_range(audit_size(trail.store), max_size / 2, max_size);
	assert_int_equal(audit_shrink(trail.store, max_size, &stop, &err), 0);
	assert_ok(audit_each(trail.store, &(struct audit_query){ "ann@spam.example" }, note_oldest, &oldest, &err));
	assert_in_range(oldest - burst_start, BURST / 2, BURST * 3 / 4);
	trail.scratch.now += 31 * DAY;
	assert_finds(&trail, (struct audit_query){ 0 }, "");
	trail_close(&trail);
}

static void assert_json(const json_t *summary, const char *key, const char *wanted)
{
	char *got = json_dumps(json_object_get(summary, key), JSON_COMPACT | JSON_ENCODE_ANY);

	for (char *quote = got; (quote = strchr(quote, '"'));)
		*quote = '\'';
	assert_string_equal(got, wanted);
	free(got);
}

static void test_a_summary_is_exact_among_more_senders_than_it_keeps(void **state)
{
	struct trail trail;
	struct error err;
	json_t *summary;
	char sender[64];

	_Static_assert(RANKING_NAMES < 9000, "the senders must overflow it");
	trail_open(&trail, *state);
	for (int i = 0; i < 10000; i++) {
		snprintf(sender, sizeof(sender), i % 10 ? "user%d@many.example" : "Ann+%d@spam.example", i);
		put(&trail, START + (uint64_t)i * SECOND / 2, sender, "bob@example.org", NULL);
	}
	assert_ok(audit_summarize(trail.store, &(struct audit_query){ 0 }, 1, &summary, &err));
	assert_json(summary, "refused", "10000");
	assert_json(summary, "lists", "[{'list':'spam','count':10000,'action':'reject','shadow':false}]");
	assert_json(summary, "senders", "[{'sender':'ann@spam.example','count':1000}]");
	assert_json(summary, "domains", "[{'domain':'many.example','count':9000}]");
	assert_json(summary, "hours",
		    "[{'hour':'2024-10-04T00:00:00Z','count':7200},{'hour':'2024-10-04T01:00:00Z','count':2800}]");
	json_decref(summary);
	trail_close(&trail);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_queries),
		cmocka_unit_test(test_references),
		cmocka_unit_test(test_format_1_stays_readable),
		scratch_test(test_erasing_leaves_no_copy),
		scratch_test(test_the_oldest_go_past_max_size_and_keep),
		scratch_test(test_a_summary_is_exact_among_more_senders_than_it_keeps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
