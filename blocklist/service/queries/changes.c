#include "base/units.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/state/changes/log.h"

struct reading {
	struct page page;
	const char *list, *author;
	uint64_t since;
};

static int give_change(void *context, const struct change_record *record, struct error *err)
{
	struct reading *reading = context;
	char place[8];
	bool wanted = record->time >= reading->since && page_wants(&reading->page, record->scope) &&
		      (!reading->list || slice_equal(record->list, slice_of(reading->list))) &&
		      (!reading->author || author_is(record->author, slice_of(reading->author)));

	save_be64(place, record->id);

	int more = page_reach(&reading->page, slice_make(place, sizeof(place)), wanted, err);

	return more > 0 && wanted && request_give(reading->page.request, change_record_json(record), err) < 0 ? -1
													      : more;
}

static int read_changes(struct reading *reading, const struct request *request, struct error *err)
{
	const struct buf *cursor = &reading->page.from;

	if (page_open(&reading->page, request, err) < 0)
		return -1;
	if (cursor->len && cursor->len != sizeof(uint64_t))
		return error_code(err, EINVAL, "the cursor is not one that a page of changes gave");

	uint64_t from = cursor->len ? load_be64(cursor->data) : UINT64_MAX;

	if (change_log_each(request->view->store, from, give_change, reading, err) < 0)
		return -1;
	/* A list that has been dropped still has changes, so only now is an unknown one a mistake. */
	if (reading->page.any || !reading->list || cursor->len || (request->next && request->next->len))
		return reading->page.any;
	return view_require(request->view, reading->list, err) ? 0 : -1;
}

static int run_changes(struct request *request, struct error *err)
{
	struct reading reading = { .list = request_string(request, "list"),
				   .author = request->caller.scope.len ? request->caller.name
								       : request_string(request, "author"),
				   .since = request_number(request, "since") };
	int found = read_changes(&reading, request, err);

	page_free(&reading.page);
	return found;
}

/* A token with a scope sees only the changes that it made. */
const struct request_type changes_request = {
	"changes",
	RIGHT_READ,
	COST_SCAN,
	RESULT_PAGES,
	PARAMETERS({ "list" }, { "author" }, { "since", TYPE_MOMENT }, PAGE_PARAMETERS),
	run_changes,
};
