#include "blocklist/service/requests.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define HASH "0000000000000000000000000000000000000000000000000000000000000000"

/* Gives the error's code, or 0. */
static int change(struct scratch_db *scratch, const char *verb, const char *entry, const char *expires)
{
	const struct token token = { "shop", "example.org", .writes = true };
	AUTO(json_decrefp) json_t *reply = NULL;
	AUTO(json_decrefp)
	json_t *given =
		entry ? json_pack("{ss ss ss?}", "list", "local", "entry", entry, "expires", expires) : json_object();
	struct error err;

	return request_call(&(struct service){ scratch->db }, caller_of_token(&token),
			    request_find(slice_of(verb), &err), given, &reply, &err) < 0
		       ? err.code
		       : 0;
}

#define EXPECT(code, verb, entry) assert_int_equal(change(&scratch, verb, entry, NULL), code)

static void begin(struct scratch_db *scratch, const char *dir, const char *settings)
{
	struct error err;

	scratch_db_open(scratch, dir, settings);
	assert_ok(scratch_db_run(
		scratch, "{'op':'token-create','name':'shop','write':true,'for':'example.org','hash':'" HASH "'}",
		&err));
}

static void test_a_scope_holds_only_so_much(void **state)
{
	struct scratch_db scratch;
	struct error err;

	begin(&scratch, *state, "[tokens]\nmax-listings = 3\nmax-patterns = 1");
	assert_int_equal(change(&scratch, "add", "a*@one.example", "1h"), 0);
	EXPECT(EBUSY, "except", "b*@one.example");
	scratch.now += HOUR;
	EXPECT(0, "except", "b*@one.example");
	/* The owner has no limit, but what is listed for a mailbox of the domain counts. */
	assert_ok(scratch_db_run(
		&scratch, "{'op':'add','list':'allow','for':'bob@example.org','entries':['a.example','b.example']}",
		&err));
	EXPECT(EBUSY, "add", "two.example");
	EXPECT(EBUSY, "remove", "two.example");
	EXPECT(0, "add", "b*@one.example");
	EXPECT(0, "forget", "b*@one.example");
	assert_ok(
		scratch_db_run(&scratch, "{'op':'add','list':'local','for':'example.org','entry':'c.example'}", &err));
	EXPECT(EBUSY, "undo", NULL);
	assert_ok(scratch_db_run(&scratch, "{'op':'forget-scope','for':'example.org'}", &err));
	EXPECT(EPERM, "add", "two.example");
	scratch_db_close(&scratch);
}

static void test_a_day_holds_only_so_many_changes(void **state)
{
	const char *settings = "[tokens]\nmax-changes = 4\n[fleet]\nurl = unix:/nowhere";
	struct scratch_db scratch;

	begin(&scratch, *state, settings);
	EXPECT(0, "add", "one.example");
	/* In a fleet this is stored too, since it must outrank what another host has said meanwhile. */
	EXPECT(0, "add", "one.example");
	EXPECT(0, "add", "two.example");
	EXPECT(0, "add", "three.example");
	scratch_db_close(&scratch);
	scratch_db_open(&scratch, *state, settings);
	scratch.now += DAY - 1;
	EXPECT(ETOOMANYREFS, "add", "four.example");
	EXPECT(0, "undo", NULL);
	EXPECT(ETOOMANYREFS, "undo", NULL);
	EXPECT(0, "forget", "one.example");
	EXPECT(0, "remove", "two.example");
	/* In a fleet this would be stored, though it takes nothing back. */
	EXPECT(ETOOMANYREFS, "forget", "five.example");
	scratch.now++;
	EXPECT(0, "add", "four.example");
	scratch_db_close(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_a_scope_holds_only_so_much),
		scratch_test(test_a_day_holds_only_so_many_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
