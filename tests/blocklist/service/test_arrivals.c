#include "blocklist/service/arrivals.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define ANN "ann@a.example"
#define EXPECT(action) assert_int_equal(scratch_db_action(&scratch, ANN), ACTION_##action)

static struct listing made_elsewhere(enum listing_verb verb, uint64_t clock, uint64_t host)
{
	return (struct listing){ slice_of("spam"), slice_of(ANN),  verb,        ACTION_REJECT,
				 ROLE_ENVELOPE,    .clock = clock, .host = host };
}

static struct arrival_counts deliver(struct scratch_db *scratch, const struct listing *listings, size_t count)
{
	struct arrival_counts counts = { 0 };
	struct buf bytes[4] = { 0 };
	struct slice records[4] = { 0 };
	struct error err;

	for (size_t i = 0; i < count; i++) {
		listing_encode(&bytes[i], &listings[i]);
		records[i] = buf_slice(&bytes[i]);
	}
	assert_ok(arrivals_apply(scratch->db, records, count, NULL, &counts, &err));
	for (size_t i = 0; i < count; i++)
		buf_free(&bytes[i]);
	return counts;
}

static void test_any_order_and_batching_gives_one_outcome(void **state)
{
	uint64_t seed = 8;
	struct scratch_db scratch;

	scratch_db_open(&scratch, *state, "");
	for (uint64_t turn = 1; turn <= 40; turn++) {
		enum listing_verb winner = turn % 2 ? LISTING_ADD : LISTING_REMOVE,
				  loser = turn % 2 ? LISTING_REMOVE : LISTING_ADD;
		struct listing changes[] = {
			made_elsewhere(winner, 10 * turn + 1, 2),
			made_elsewhere(loser, 10 * turn + 1, 1),
			made_elsewhere(loser, 10 * turn, 3),
			made_elsewhere(winner, 10 * turn + 1, 2),
		};
		size_t cut = random_below(&seed, 5);

		for (size_t i = 1; i < COUNT_OF(changes); i++) {
			size_t other = random_below(&seed, i + 1);
			struct listing moved = changes[i];

			changes[i] = changes[other];
			changes[other] = moved;
		}
		deliver(&scratch, changes, cut);
		deliver(&scratch, changes + cut, 4 - cut);
		assert_int_equal(scratch_db_action(&scratch, ANN), turn % 2 ? ACTION_REJECT : ACTION_ACCEPT);
		assert_int_equal(deliver(&scratch, changes, 4).applied, 0);
	}
	scratch_db_close(&scratch);
}

static void test_a_change_from_the_future_waits_for_its_time(void **state)
{
	struct arrival_counts counts = { 0 };
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");

	struct listing early = made_elsewhere(LISTING_ADD, scratch.now + CLOCK_TOLERANCE + 1, 1);

	assert_int_equal(deliver(&scratch, &early, 1).held, 1);
	assert_ok(arrivals_release(scratch.db, &counts, &err));
	EXPECT(ACCEPT);
	scratch.now++;
	assert_ok(arrivals_release(scratch.db, &counts, &err));
	EXPECT(REJECT);
	assert_ok(queued_listings_count(db_store(scratch.db), ROW_HELD, &counts.held, &err));
	assert_int_equal(counts.held, 0);

	/* A change made here afterwards wins, though this host's clock is behind. */
	assert_ok(scratch_db_run(&scratch, "{'op': 'remove', 'list': 'spam', 'entries': ['" ANN "']}", &err));
	assert_int_equal(deliver(&scratch, &early, 1).applied, 0);
	EXPECT(ACCEPT);
	scratch_db_close(&scratch);
}

static void test_a_change_is_enforced_only_by_a_list_of_its_kind(void **state)
{
	static const struct {
		enum action action;
		enum role role;
		const char *settings;
		enum action wanted;
	} cases[] = {
		{ ACTION_ALLOW, ROLE_ENVELOPE, "", ACTION_ACCEPT },
		{ ACTION_TAG, ROLE_ENVELOPE, "", ACTION_ACCEPT },
		{ ACTION_REJECT, ROLE_RECIPIENT, "", ACTION_ACCEPT },
		{ ACTION_REJECT, ROLE_ENVELOPE, "", ACTION_REJECT },
		{ ACTION_ALLOW, ROLE_ENVELOPE, "[list spam]\naction = reject", ACTION_ACCEPT },
		{ ACTION_REJECT, ROLE_ENVELOPE, "[list spam]\naction = allow", ACTION_ACCEPT },
		{ ACTION_REJECT, ROLE_ENVELOPE, "[list spam]\naction = tag", ACTION_TAG },
		{ ACTION_TAG, ROLE_ENVELOPE, "", ACTION_TAG }, /* the list remembers its last section */
	};
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct listing change = made_elsewhere(LISTING_ADD, i + 1, 1);

		change.action = cases[i].action;
		change.roles = cases[i].role;
		assert_ok(scratch_db_configure(&scratch, cases[i].settings, &err));
		assert_int_equal(deliver(&scratch, &change, 1).unenforced, cases[i].wanted == ACTION_ACCEPT);
		assert_int_equal(scratch_db_action(&scratch, ANN), cases[i].wanted);
	}
	scratch_db_close(&scratch);
}

static void test_invalid_changes_are_skipped(void **state)
{
	struct listing changes[4];
	struct scratch_db scratch;

	for (size_t i = 0; i < COUNT_OF(changes); i++)
		changes[i] = made_elsewhere(LISTING_ADD, 1, 1);
	changes[0].list = slice_of("../up");
	changes[1].entry = slice_of("ANN@a.example");
	changes[2].entry = slice_of("gmail.com");
	scratch_db_open(&scratch, *state, "");
	assert_int_equal(deliver(&scratch, changes, 4).skipped, 3);
	EXPECT(REJECT);
	assert_int_equal(scratch_db_action(&scratch, "x@gmail.com"), ACTION_ACCEPT);
	scratch_db_close(&scratch);
}

static void test_old_changes_do_not_bring_a_dropped_list_back(void **state)
{
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");

	struct listing change = made_elsewhere(LISTING_ADD, scratch.now - 1, 1);

	deliver(&scratch, &change, 1);
	assert_ok(scratch_db_run(&scratch, "{'op': 'drop', 'list': 'spam', 'force': true}", &err));
	deliver(&scratch, &change, 1);
	EXPECT(ACCEPT);
	change.clock = scratch.now + 1;
	deliver(&scratch, &change, 1);
	EXPECT(REJECT);
	scratch_db_close(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_any_order_and_batching_gives_one_outcome),
		scratch_test(test_a_change_from_the_future_waits_for_its_time),
		scratch_test(test_a_change_is_enforced_only_by_a_list_of_its_kind),
		scratch_test(test_invalid_changes_are_skipped),
		scratch_test(test_old_changes_do_not_bring_a_dropped_list_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
