#include "base/units.h"
#include "blocklist/changes/update_failure.h"
#include "blocklist/lists/catalog.h"
#include "blocklist/operations/edit.h"
#include "blocklist/operations/operation.h"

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
static void tidy_up(const struct operation_context *context, struct slice name, uint64_t entries)
{
	AUTO(view_release) struct view *view = db_view(context->db);
	struct error ignored;

	edit_note(view, (struct change_record){ .command = slice_of("drop"),
						.list = name,
						.author = slice_of(context->author),
						.entries = entries });
	store_delete_prefix(view->store, FAMILY_HITS, slice_make(name.data, name.len + 1), &ignored);
	update_failure_write(view->store, name.data, slice_of(""), &ignored);
}

int operation_drop(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct slice name = json_get_text(request, "list");
	struct store *store = db_store(context->db);
	uint64_t entries = 0;

	if (list_name_check(name, err) < 0)
		return -1;

	struct view *view = db_begin_change(context->db);
	int result = catalog_finish_drops(store, err) < 0
			     ? -1
			     : begin_drop(view, name.data, json_get_flag(request, "force"), &entries, err);

	/* The feed goes out of force before its exceptions are deleted, or for a moment it would refuse them. */
	view_release(&view);
	if (result == 0)
		result = db_refresh(context->db, err) < 0 ? -1 : catalog_finish_drops(store, err);
	if (result == 0)
		tidy_up(context, name, entries);
	json_object_set(reply, "list", json_object_get(request, "list"));
	return db_end_change(context->db, &view, result, err);
}
