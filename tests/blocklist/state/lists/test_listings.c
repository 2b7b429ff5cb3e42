#include "base/units.h"
#include "blocklist/state/lists/catalog.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define RUN(request) assert_ok(scratch_db_run(&scratch, request, &err))
#define CHANGE(verb, list, entry) \
	RUN("{'op': '" verb "', 'list': '" list "', 'create': true, 'entries': ['" entry "']}")
#define EXPECT(action, sender) assert_int_equal(scratch_db_action(&scratch, sender), ACTION_##action)

static void test_the_last_word_stands_though_the_clock_steps_back(void **state)
{
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	CHANGE("add", "local", "ann@a.example");
	scratch.now -= DAY;
	CHANGE("remove", "local", "ann@a.example");
	EXPECT(ACCEPT, "ann@a.example");
	CHANGE("add", "local", "ann@a.example");
	EXPECT(REJECT, "ann@a.example");
	scratch_db_close(&scratch);
}

static void test_an_expired_listing_does_not_bring_back_the_one_before(void **state)
{
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	CHANGE("add", "local", "ann@a.example");
	RUN("{'op': 'add', 'list': 'local', 'entries': ['ann@a.example'], 'expires': '1s'}");
	scratch.now += 999999;
	EXPECT(REJECT, "ann@a.example");
	scratch.now += 1;
	EXPECT(ACCEPT, "ann@a.example");
	scratch_db_close(&scratch);
}

static void test_exceptions(void **state)
{
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "[list soft]\naction = tag\n");
	CHANGE("add", "local", "a.example");
	CHANGE("add", "soft", "ann@");
	CHANGE("except", "local", "ann@a.example");
	CHANGE("remove", "local", "ann@a.example");
	EXPECT(TAG, "ann+x@a.example");
	EXPECT(REJECT, "bob@a.example");
	CHANGE("forget", "local", "ann@a.example");
	EXPECT(REJECT, "ann@a.example");
	scratch_db_close(&scratch);
}

static void test_a_wrapped_address_neither_allows_nor_shields(void **state)
{
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	CHANGE("add", "local", "bad.example");
	CHANGE("except", "local", "ann@good.example");
	CHANGE("except", "local", "relay.example");
	CHANGE("add", "allow", "good.example");
	EXPECT(ALLOW, "ann@good.example");
	EXPECT(REJECT, "SRS0=x=TT=good.example=ann@bad.example");
	EXPECT(REJECT, "SRS0=x=TT=bad.example=bob@relay.example");
	EXPECT(ACCEPT, "SRS0=x=TT=good.example=ann@relay.example");
	scratch_db_close(&scratch);
}

static void test_only_a_list_with_nothing_in_force_can_be_turned_round(void **state)
{
	const char *blocking = "[list friends]\naction = reject\n";
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "[list friends]\naction = allow\n");
	CHANGE("add", "friends", "ann@a.example");
	assert_fails_with(scratch_db_configure(&scratch, blocking, &err), "friends was filled as an allow list");
	assert_ok(scratch_db_configure(&scratch, "", &err));
	EXPECT(ALLOW, "ann@a.example");
	CHANGE("forget", "friends", "ann@a.example");
	assert_ok(scratch_db_configure(&scratch, blocking, &err));
	EXPECT(ACCEPT, "ann@a.example");
	scratch_db_close(&scratch);
}

static void test_a_drop_that_was_cut_short_is_finished(void **state)
{
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	CHANGE("add", "local", "ann@a.example");
	CHANGE("add", "local2", "bob@a.example");

	AUTO(batch_free) struct batch batch = { 0 };

	assert_ok(catalog_begin_drop(&batch, "local", scratch.now, &err));
	assert_ok(store_write(db_store(scratch.db), &batch, true, &err));
	assert_ok(db_refresh(scratch.db, &err));
	EXPECT(ACCEPT, "ann@a.example");
	scratch_db_close(&scratch);
	scratch_db_open(&scratch, *state, "");
	CHANGE("add", "local", "carl@a.example");
	EXPECT(ACCEPT, "ann@a.example");
	EXPECT(REJECT, "bob@a.example");
	EXPECT(REJECT, "carl@a.example");
	scratch_db_close(&scratch);
}

static void test_bad_requests_change_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "{'op': 'fly'}", "no request 'fly'" },
		{ "{'op': 'add', 'list': 'locl', 'entries': ['ann@a.example']}", "--create" },
		{ "{'op': 'add', 'list': 7, 'entries': ['ann@a.example']}", "'list' must be a string" },
		{ "{'op': 'add', 'list': 'local', 'entries': 'ann@a.example'}", "'entries' must be an array" },
		{ "{'op': 'add', 'list': 'local', 'entries': []}", "an entry is needed" },
		{ "{'op': 'add', 'list': 'local', 'entries': ['ann@a.example', 7]}", "a string or an object" },
		{ "{'op': 'add', 'list': 'local', 'entries': ['ann@a.example', 'gmail.com']}", "--allow-wide" },
		{ "{'op': 'add', 'list': 'local', 'entries': ['ann@a.example'], 'expires': '0s'}",
		  "not in the future" },
		{ "{'op': 'add', 'list': 'local', 'entry': 'ann@a.example', 'expires': 3600}",
		  "'expires' must be a string" },
		{ "{'op': 'add', 'list': 'local', 'entry': 'ann@a.example', 'fro': 'a.example'}", "'fro' is unknown" },
		{ "{'op': 'add', 'list': 'local', 'entry': 'ann@a.example', 'for': ''}", "it is empty" },
		{ "{'op': 'add', 'list': 'local', 'entries': [{'entry': 'ann@a.example', 'scope': 'a.example'}]}",
		  "'scope' is unknown" },
		{ "{'op': 'add', 'entry': 'ann@a.example'}", "'list' is needed" },
		{ "{'op': 'drop', 'list': 'local'}", "no list 'local'" },
	};
	struct scratch_db scratch;
	struct error err;

	scratch_db_open(&scratch, *state, "");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_fails_with(scratch_db_run(&scratch, cases[i][0], &err), cases[i][1]);
		EXPECT(ACCEPT, "ann@a.example");
	}
	scratch_db_close(&scratch);
}

static void test_which_failures_put_mail_in_doubt(void **state)
{
	static const struct {
		struct verdict verdict;
		bool unknown, in_doubt;
	} cases[] = {
		{ { ACTION_ACCEPT, .failed_action = ACTION_QUARANTINE }, true, true },
		{ { ACTION_ACCEPT, .failed_action = ACTION_TAG }, true, false },
		{ { ACTION_TEMPFAIL, .failed_action = ACTION_REJECT }, true, true },
		{ { ACTION_REJECT, .failed_action = ACTION_REJECT }, false, false },
		{ { ACTION_ALLOW, .failed_action = ACTION_REJECT, .allow_failed = true }, false, false },
		{ { ACTION_REJECT, .allow_failed = true }, true, true },
		{ { ACTION_ACCEPT, .allow_failed = true }, true, false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(verdict_is_unknown(&cases[i].verdict), cases[i].unknown);
		assert_int_equal(verdict_in_doubt(&cases[i].verdict), cases[i].in_doubt);
	}
}

static void test_a_saved_cover_gives_way_when_it_expires(void **state)
{
	AUTO(buf_free) struct buf bytes = { 0 }, again = { 0 };
	struct listing listing;
	struct error err;

	assert_ok(env_read_file(env_system(), "tests/fixtures/listing/covering-v3", &bytes, &err));
	assert_ok(listing_decode(buf_slice(&bytes), &listing, &err));
	listing_encode(&again, &listing);
	assert_true(slice_equal(buf_slice(&again), buf_slice(&bytes)));
	listing_uncover(&listing, listing.expires - 1);
	assert_int_equal(listing.verb, LISTING_EXCEPT);
	listing_uncover(&listing, listing.expires);
	assert_true(listing.verb == LISTING_ADD && !listing.expires && listing_made_at(&listing) == listing.clock - 1);
	assert_slice(listing.reason, "enough");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_saved_cover_gives_way_when_it_expires),
		scratch_test(test_the_last_word_stands_though_the_clock_steps_back),
		scratch_test(test_an_expired_listing_does_not_bring_back_the_one_before),
		scratch_test(test_exceptions),
		scratch_test(test_a_wrapped_address_neither_allows_nor_shields),
		scratch_test(test_only_a_list_with_nothing_in_force_can_be_turned_round),
		scratch_test(test_a_drop_that_was_cut_short_is_finished),
		scratch_test(test_bad_requests_change_nothing),
		cmocka_unit_test(test_which_failures_put_mail_in_doubt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
