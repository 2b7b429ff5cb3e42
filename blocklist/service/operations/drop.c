#include "base/units.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/state/changes/update_failure.h"
#include "blocklist/state/lists/catalog.h"

/* The daemon would not start again. */
static int check_triggers(const struct config *config, const char *name, struct error *err)
{
	if (list_is_built_in(slice_of(name)) || config_find_list(config, name))
		return 0;
	for (size_t i = 0; i < config->trigger_count; i++)
		if (strcmp(config->triggers[i].on, name) == 0 || strcmp(config->triggers[i].add, name) == 0)
			return error_code(err, EBUSY, "the trigger %s needs the list %s; first take it out of %s",
					  config->triggers[i].name, name, config->triggers[i].origin);
	return 0;
}

static int begin_drop(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	const char *name = request_string(request, "list");
	struct change_record change =
		transaction_begin(transaction, "drop", slice_of(request->caller.name), slice_of(""));
	const struct list *found = view_require(view, name, err);
	struct list_count count = { 0 };

	if (!found || check_triggers(view->config, name, err) < 0)
		return -1;

	/* Counted without the feed, which may be damaged. */
	const struct list list = { found->settings, found->listing_kinds, found->own, .record = found->record };

	change.entries = found->note.current.entries;
	if (!request_flag(request, "force") && list_count(view, &list, &count, err) < 0)
		return error_hint(err, "to drop the list unread, give --force");
	if (count.listings)
		return error_set(err,
				 "the list %s has %s listing%s made by hand, which no load brings back; save them with "
				 "`bloomgate export %s --by-hand >FILE`, for `bloomgate import listings FILE` to make "
				 "again, and give --force",
				 name, format_count(count.listings).text, count.listings == 1 ? "" : "s", name);
	if (catalog_begin_drop(&transaction->listing_batch.batch, name, change.time, err) < 0 ||
	    transaction_note(transaction, &change, name, err) < 0)
		return -1;
	return json_merge(request->reply, json_pack("{ss}", "list", name), err);
}

static int run_drop(struct request *request, struct error *err)
{
	struct slice name = request_text(request, "list");
	struct db *db = request->service->db;
	struct store *store = db_store(db);
	struct view *view = db_begin_change(db);
	struct error ignored;
	int result = catalog_finish_drops(store, err) < 0
			     ? -1
			     : transaction_in_turn(request, view, begin_drop, request, err);

	/* The feed goes out of force before its exceptions are deleted, or for a moment it would refuse them. */
	view_release(&view);
	if (result == 0)
		result = db_refresh(db, err) < 0 ? -1 : catalog_finish_drops(store, err);
	/* The drop stands even if a full disk keeps these from being written. */
	if (result == 0) {
		store_delete_prefix(store, FAMILY_HITS, slice_make(name.data, name.len + 1), &ignored);
		update_failure_write(store, name.data, slice_of(""), &ignored);
	}
	return db_end_change(db, &view, result, err);
}

const struct request_type drop_request = {
	"drop",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "force", TYPE_FLAG }),
	run_drop,
};
