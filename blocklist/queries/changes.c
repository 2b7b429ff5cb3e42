#include "base/units.h"
#include "blocklist/changes/log.h"
#include "blocklist/queries/page.h"

struct reading {
	struct page page;
	const char *list, *author;
	uint64_t since, id;
};

static int give_change(void *context, const struct change_record *record, struct error *err)
{
	struct reading *reading = context;
	char place[8];
	bool wanted = record->time >= reading->since && page_wants(&reading->page, record->scope) &&
		      (!reading->list || slice_equal(record->list, slice_of(reading->list))) &&
		      (!reading->author || author_is(record->author, slice_of(reading->author)));

	if (record->id < reading->id)
		return 0;
	save_be64(place, record->id);

	int more = page_reach(&reading->page, slice_make(place, sizeof(place)), wanted, err);

	return more > 0 && wanted && query_give(reading->page.query, change_record_json(record), err) < 0 ? -1 : more;
}

static int read_changes(struct reading *reading, const struct query *query, struct error *err)
{
	const char *since = query_text(query, "since");
	const struct buf *cursor = &reading->page.from;

	if (page_open(&reading->page, query, err) < 0 || query_count(query, "id", &reading->id, err) < 0)
		return -1;
	if (since && parse_moment(since, env_now(query->view->env), &reading->since, err) < 0)
		return error_code(err, EINVAL, "--since: %s", err->text);
	if (cursor->len && cursor->len != sizeof(uint64_t))
		return error_code(err, EINVAL, "the cursor is not one that a page of changes gave");

	uint64_t from = query_text(query, "id") ? reading->id : cursor->len ? load_be64(cursor->data) : UINT64_MAX;

	if (change_log_each(query->view->store, from, give_change, reading, err) < 0)
		return -1;
	/* A list that has been dropped still has changes, so only now is an unknown one a mistake. */
	if (reading->page.any || !reading->list || cursor->len || (query->next && query->next->len))
		return reading->page.any;
	return view_require(query->view, reading->list, err) ? 0 : -1;
}

int query_changes(const struct query *query, struct error *err)
{
	struct reading reading = { .list = query_text(query, "list"), .author = query_text(query, "author") };
	int found = read_changes(&reading, query, err);

	page_free(&reading.page);
	return found;
}
