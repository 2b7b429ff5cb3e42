/* A host that knows only format 1 skips format 2. It must get all that it can enforce, and nothing it would misread. */
#include "blocklist/families.h"
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

static const char settings[] = "[list nets]\ncheck = client\n[list names]\ncheck = helo\n[list barred]\ncheck = login\n"
			       "[list access]\naction = map\n[list own]\nfor = example.org\n"
			       "[list gone]\ncheck = recipient\n";

static const struct {
	const char *list, *entry, *more;
	bool is_for_all;
} changes[] = {
	{ "local", "ann@a.example", "", true },
	{ "allow", "a.example", "", true },
	{ "gone", "ann@a.example", "", true },
	{ "local", "a.example", ", 'for': 'bob@example.org'" },
	{ "allow", "a.example", ", 'for': 'example.org'" },
	{ "gone", "ann@a.example", ", 'for': 'shop.example'" },
	{ "own", "a.example", "" },
	{ "nets", "a.example", "" },
	{ "nets", "192.0.2.0/24", "" },
	{ "names", "a.example", "" },
	{ "barred", "ann@a.example", "" },
	{ "access", "a.example", ", 'do': 'OK'" },
	{ "access", "a.example", ", 'do': 'HOLD'" },
	{ "local", "*", "" },
	{ "local", "<>", "" },
	{ "local", "sales-??@a.example", "" },
	{ "local", "*promo*@a.example", "" },
	{ "local", "/ann@a.example/", "" },
};

/* Format 1 has the entries that entry_parse() takes, and a host skips the others. */
static bool is_read_in_format_1(struct store *store)
{
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	AUTO(scan_close) struct scan *scan = NULL;
	struct listing listing;
	struct entry entry;
	struct error err;
	struct cell cell;

	assert_ok(snapshot_take(store, &snapshot, &err));
	assert_ok(scan_open(snapshot, FAMILY_LISTINGS, &(struct scan_range){ 0 }, &scan, &err));
	require(scan_next(scan, &cell, &err) == 1);
	assert_ok(listing_decode(cell.value, &listing, &err));
	return cell.value.data[0] == 1 && !entry_parse(listing.entry, &entry);
}

static void test_the_first_format_is_kept_for_what_it_can_say(void **state)
{
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		char dir[PATH_MAX], request[300];
		struct scratch_db scratch;
		struct error err;

		assert_ok(path_format(dir, &err, "%s/%zu", (const char *)*state, i));
		snprintf(request, sizeof(request),
			 "{'op': 'add', 'list': '%s', 'allow_wide': true, 'entries': ['%s']%s}", changes[i].list,
			 changes[i].entry, changes[i].more);
		scratch_db_open(&scratch, dir, settings);
		assert_ok(scratch_db_run(&scratch, request, &err));

		struct view *view = db_view(scratch.db);

		if (is_read_in_format_1(view->store) != changes[i].is_for_all)
			fail_msg("%s", request);
		view_release(&view);
		scratch_db_close(&scratch);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(test_the_first_format_is_kept_for_what_it_can_say) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
