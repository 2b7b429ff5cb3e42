#include "base/units.h"
#include "blocklist/service/core/request.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/state/changes/update_failure.h"
#include "blocklist/state/lists/catalog.h"

static int begin_drop(const struct view *view, const char *name, bool force, uint64_t *entries_r, struct error *err)
{
	const struct list *found = view_require(view, name, err);
	struct list_count count = { 0 };

	if (!found)
		return -1;

	/* Counted without the feed, which may be damaged. */
	const struct list list = { found->settings, found->listing_kinds, found->own, .record = found->record };

	*entries_r = found->note.current.entries;
	if (!force && list_count(view, &list, &count, err) < 0)
		return error_hint(err, "to drop the list unread, give --force");
	if (count.listings)
		return error_set(err,
				 "the list %s has %s listing%s made by hand, which no load brings back; save them with "
				 "`bloomgate export %s`, or give --force",
				 name, format_count(count.listings).text, count.listings == 1 ? "" : "s", name);
	return catalog_begin_drop(view->store, name, env_now(view->env), err);
}

/* The drop stands even if a full disk keeps these from being written. */
static void tidy_up(struct request *request, struct slice name, uint64_t entries)
{
	AUTO(view_release) struct view *view = db_view(request->service->db);
	struct error ignored;

	transaction_note(view, (struct change_record){ .command = slice_of("drop"),
						       .list = name,
						       .author = slice_of(request->caller.name),
						       .entries = entries });
	store_delete_prefix(view->store, FAMILY_HITS, slice_make(name.data, name.len + 1), &ignored);
	update_failure_write(view->store, name.data, slice_of(""), &ignored);
}

static int run_drop(struct request *request, struct error *err)
{
	struct slice name = request_text(request, "list");
	struct store *store = db_store(request->service->db);
	uint64_t entries = 0;
	struct view *view = db_begin_change(request->service->db);
	int result = catalog_finish_drops(store, err) < 0
			     ? -1
			     : begin_drop(view, name.data, request_flag(request, "force"), &entries, err);

	/* The feed goes out of force before its exceptions are deleted, or for a moment it would refuse them. */
	view_release(&view);
	if (result == 0)
		result = db_refresh(request->service->db, err) < 0 ? -1 : catalog_finish_drops(store, err);
	if (result == 0)
		tidy_up(request, name, entries);
	json_object_set(request->reply, "list", json_object_get(request->parameters, "list"));
	return db_end_change(request->service->db, &view, result, err);
}

const struct request_type drop_request = {
	"drop",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "force", TYPE_FLAG }),
	run_drop,
};
