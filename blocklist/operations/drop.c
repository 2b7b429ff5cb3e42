#include "base/units.h"
#include "blocklist/lists/catalog.h"
#include "blocklist/operations/operation.h"

static int begin_drop(const struct view *view, const char *name, bool force, struct error *err)
{
	const struct list *found = view_require(view, name, err);
	struct list_count count = { 0 };

	if (!found)
		return -1;

	/* Counted without the feed, which may be damaged. */
	const struct list list = { found->settings, found->listing_kinds, found->own };

	if (!force && list_count(view, &list, &count, err) < 0)
		return -1;
	if (count.listings)
		return error_set(err,
				 "the list %s has %s listing%s made by hand, which no load brings back; save them with "
				 "`bloomgate export %s`, or give --force",
				 name, format_count(count.listings).text, count.listings == 1 ? "" : "s", name);
	return catalog_begin_drop(view->store, name, env_now(view->env), err);
}

int operation_drop(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct slice name = json_get_text(request, "list");
	struct store *store = db_store(context->db);

	if (list_name_check(name, err) < 0)
		return -1;

	struct view *view = db_begin_change(context->db);
	int result = catalog_finish_drops(store, err) < 0
			     ? -1
			     : begin_drop(view, name.data, json_get_flag(request, "force"), err);

	/* The feed goes out of force before its exceptions are deleted, or for a moment it would refuse them. */
	view_release(&view);
	if (result == 0)
		result = db_refresh(context->db, err) < 0 ? -1 : catalog_finish_drops(store, err);
	json_object_set(reply, "list", json_object_get(request, "list"));
	return db_end_change(context->db, &view, result, err);
}
