#include "base/units.h"
#include "blocklist/service/operations/undo.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/state/changes/log.h"

struct reading {
	struct page page;
	const char *list, *author;
	uint64_t since, from;
	json_t *undone; /* by the id of a change, that of the undo which still stands */
	int found; /* what is sought among the steps of one change */
};

static int search_step(void *context, const struct change_step *step, struct error *err)
{
	struct reading *reading = context;

	reading->found = page_finds(&reading->page, step->after.entry, err);
	return reading->found < 0 ? -1 : !reading->found;
}

static int take_first_step(void *context, const struct change_step *step, struct error *err)
{
	struct reading *reading = context;

	reading->found = slice_equal(step->after.list, slice_of(reading->list));
	return 0;
}

/* A remedy can change several lists, of which its record names one. The key of a step begins with its list. */
static int changes_list(struct reading *reading, const struct change_record *record, struct error *err)
{
	reading->found = !reading->list || slice_equal(record->list, slice_of(reading->list));
	if (!reading->found && record->kind == CHANGE_LISTINGS && record->entries > 1 &&
	    change_log_each_step(reading->page.request->view->store, record->id, slice_of(reading->list), slice_of(""),
				 take_first_step, reading, err) < 0)
		return -1;
	return reading->found;
}

static int is_wanted(struct reading *reading, const struct change_record *record, struct error *err)
{
	if (record->time < reading->since || !page_wants(&reading->page, record->scope) ||
	    (reading->author && !author_is(record->author, slice_of(reading->author))))
		return 0;

	int in_list = changes_list(reading, record, err);

	if (in_list <= 0)
		return in_list;
	reading->found = page_finds(&reading->page, record->entry, err);
	if (!reading->found && record->entries > 1 &&
	    change_log_each_step(reading->page.request->view->store, record->id, slice_of(""), slice_of(""),
				 search_step, reading, err) < 0)
		return -1;
	return reading->found;
}

/* How many entries the feed would have after an undo, or -1 if there is no version to go back to. */
static json_int_t entries_before(const struct view *view, const struct change_record *record)
{
	char name[LIST_NAME_MAX + 1];

	slice_copy(record->list, name, sizeof(name));

	const struct list *list = view_find(view, name);

	if (!list || list->note.current.id == record->before)
		return -1;
	for (size_t i = 0; i < list->note.previous_count; i++)
		if (list->note.previous[i].id == record->before)
			return (json_int_t)list->note.previous[i].entries;
	return record->before ? -1 : 0;
}

static int give_change(const struct request *request, const struct change_record *record, json_t *undone_by,
		       struct error *err)
{
	AUTO(json_decrefp) json_t *row = change_record_json(record);
	json_int_t left = record->kind == CHANGE_FEED ? entries_before(request->view, record) : 0;
	bool undoable = !undone_by && left >= 0 && undo_check(request->view, &request->caller, record, err) == 0;

	if (json_merge(row,
		       json_pack("{sO? sb so?}", "undone_by", undone_by, "undoable", undoable, "undo_leaves",
				 undoable && record->kind == CHANGE_FEED ? json_integer(left) : NULL),
		       err) < 0)
		return -1;
	return request_give(request, json_incref(row), err);
}

static int read_change(void *context, const struct change_record *record, struct error *err)
{
	struct reading *reading = context;
	char place[8], target[8];

	save_be64(place, record->id);
	save_be64(target, record->undoes);

	json_t *undone_by = json_object_getn(reading->undone, place, sizeof(place));

	if (record->undoes && !undone_by &&
	    json_object_setn_new_nocheck(reading->undone, target, sizeof(target), json_integer((json_int_t)record->id)))
		return error_no_memory(err);
	if (record->id > reading->from)
		return 1;

	int wanted = is_wanted(reading, record, err);
	int more = wanted < 0 ? -1 : page_reach(&reading->page, slice_make(place, sizeof(place)), wanted, err);

	return more > 0 && wanted && give_change(reading->page.request, record, undone_by, err) < 0 ? -1 : more;
}

static int read_changes(struct reading *reading, const struct request *request, struct error *err)
{
	const struct buf *cursor = &reading->page.from;

	if (page_open(&reading->page, request, err) < 0)
		return -1;
	if (cursor->len && cursor->len != sizeof(uint64_t))
		return error_code(err, EINVAL, "the cursor is not one that a page of changes gave");
	reading->from = cursor->len ? load_be64(cursor->data) : UINT64_MAX;
	/* The changes of earlier pages are read too, for what they undid. */
	if (change_log_each(request->view->store, UINT64_MAX, read_change, reading, err) < 0)
		return -1;
	/* A list that has been dropped still has changes, so only now is an unknown one a mistake. */
	if (reading->page.any || !reading->list || cursor->len || (request->next && request->next->len))
		return reading->page.any;
	return view_check_name(request->view, reading->list, err);
}

static int run_changes(struct request *request, struct error *err)
{
	struct reading reading = { .list = request_string(request, "list"),
				   .author = request->caller.scope.len ? request->caller.name
								       : request_string(request, "author"),
				   .since = request_number(request, "since"),
				   .undone = json_object() };
	int found = read_changes(&reading, request, err);

	page_free(&reading.page);
	json_decref(reading.undone);
	return found;
}

/* A token with a scope sees only the changes that it made. */
const struct request_type changes_request = {
	"changes",
	RIGHT_READ,
	COST_SCAN,
	RESULT_PAGES,
	PARAMETERS({ "list" }, { "author" }, { "search" }, { "since", TYPE_MOMENT }, PAGE_PARAMETERS),
	run_changes,
};
