/* Reverses a change of the log, as a new change. */
#include <stdio.h>

#include "blocklist/mail/scope.h"
#include "blocklist/service/core/request.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/service/operations/feed.h"
#include "blocklist/service/operations/pause.h"

struct undo {
	struct db *db;
	struct store *store;
	const char *caller;
	bool force;
	struct buf scratch;
	struct change_record target, change;
	char list_name[LIST_NAME_MAX + 1], reason[48];

	struct transaction *transaction;
	const struct list *list;
	const struct listing *contested; /* while the change that touched it since is sought */
	uint64_t skip_from;
};

static int note_own(void *context, const struct change_record *record, struct error *err)
{
	struct undo *undo = context;

	if (record->from_fleet || !author_is_caller(record->author, slice_of(undo->caller)))
		return 1;
	undo->target.id = record->id;
	return 0;
}

/* Returns 0 for a change that a caller with a scope is not to know of. */
static int check_scope(const struct undo *undo, const struct caller *caller, struct error *err)
{
	if (!caller_covers(caller, undo->target.scope) || !author_is(undo->target.author, slice_of(caller->name)))
		return 0;
	if (!caller_has_list(caller, undo->target.list))
		return error_code(err, EPERM, "only changes to the lists local and allow can be undone for one scope");
	return 1;
}

static int find_target(struct undo *undo, const struct request *request, struct error *err)
{
	undo->target.id = request_number(request, "id");
	if (!json_object_get(request->parameters, "id")) {
		if (change_log_each(undo->store, UINT64_MAX, note_own, undo, err) < 0)
			return -1;
		if (!undo->target.id)
			return error_code(err, ENOENT,
					  "%s has made no change here; `bloomgate changes` shows those of others",
					  undo->caller);
	}

	uintmax_t id = undo->target.id;
	int found = change_log_find(undo->store, id, &undo->scratch, &undo->target, err);

	if (found > 0)
		slice_copy(undo->target.list, undo->list_name, sizeof(undo->list_name));
	if (found > 0 && request->caller.scope.len)
		found = check_scope(undo, &request->caller, err);
	if (found == 0)
		return error_code(err, ENOENT, "there is no change %ju; `bloomgate changes` shows each with its id",
				  id);
	snprintf(undo->reason, sizeof(undo->reason), "undo of change %ju", id);
	undo->change = (struct change_record){ .undoes = id,
					       .command = slice_of("undo"),
					       .author = slice_of(undo->caller),
					       .reason = slice_of(undo->reason) };
	return found < 0 ? -1 : 0;
}

/* Fails at the newest later change that stands in the way. One that was itself undone does not. */
static int object_to(void *context, const struct change_record *later, struct error *err)
{
	struct undo *undo = context;

	if (later->id <= undo->target.id)
		return 0;
	if (later->id >= undo->skip_from || later->kind != undo->target.kind ||
	    !slice_equal(later->list, undo->target.list))
		return 1;

	int touched = undo->contested ? change_log_touched(undo->store, later->id, undo->contested, err) : 1;

	if (touched <= 0)
		return touched < 0 ? -1 : 1;
	if (later->undoes > undo->target.id) {
		undo->skip_from = later->undoes;
		return 1;
	}

	struct slice what = undo->contested ? undo->contested->entry : later->list;

	return error_code(
		err, EBUSY,
		"the later change %ju (%.*s, %s) touched %.*s too, so nothing was undone; undo that one first, "
		"or give --force",
		(uintmax_t)later->id, SLICE_ARGS(later->command), format_moment(later->time).text, SLICE_ARGS(what));
}

static int check_later_changes(struct undo *undo, const struct listing *contested, struct error *err)
{
	undo->contested = contested;
	undo->skip_from = UINT64_MAX;
	return undo->force ? 0 : change_log_each(undo->store, UINT64_MAX, object_to, undo, err);
}

static int find_list(struct undo *undo, const struct view *view, struct error *err)
{
	undo->list = view_find(view, undo->list_name);
	if (!undo->list || undo->list->record.dropped_at >= undo->target.time)
		return error_code(err, EBUSY,
				  "the list %s has been dropped since change %ju, which cannot be undone now",
				  undo->list_name, (uintmax_t)undo->target.id);
	return 0;
}

static int restore(void *context, const struct change_step *step, struct error *err)
{
	struct undo *undo = context;
	struct listing_batch *listing_batch = &undo->transaction->listing_batch;
	struct listing last, listing = step->after;
	int found = listing_batch_last(listing_batch, &step->after, &last, err);

	if (found < 0)
		return -1;
	if (found && (last.clock != step->after.clock || last.host != step->after.host) &&
	    check_later_changes(undo, &step->after, err) < 0)
		return -1;
	if (step->has_before && list_enforces(undo->list, &step->before, undo->change.time)) {
		listing = step->before;
		listing.allow_wide = true;
		listing.made_at = listing_made_at(&step->before);
	} else {
		listing = (struct listing){ .entry = listing.entry,
					    .scope = listing.scope,
					    .verb = LISTING_FORGET,
					    .author = undo->change.author,
					    .reason = undo->change.reason };
	}
	list_fill_listing(undo->list, &listing);
	return listing_batch_validate(listing_batch, &listing, err) < 0 ||
			       transaction_put(undo->transaction, &undo->change, listing, found ? &last : NULL, err) < 0
		       ? -1
		       : 1;
}

static int undo_listings(void *context, struct transaction *transaction, struct error *err)
{
	struct undo *undo = context;

	undo->transaction = transaction;
	undo->change = transaction_begin(transaction, "undo", undo->change.author, undo->change.reason);
	undo->change.undoes = undo->target.id;
	if (find_list(undo, transaction->view, err) < 0 ||
	    change_log_each_step(undo->store, undo->target.id, restore, undo, err) < 0 ||
	    transaction_end(transaction, &undo->change.id, err) < 0)
		return -1;
	return undo->change.id ? 0
			       : error_code(err, EBUSY, "the entries of change %ju have been erased",
					    (uintmax_t)undo->target.id);
}

/* How far back the feed must go, as feed_go_back() counts. */
static int count_versions(struct undo *undo, size_t *versions, struct error *err)
{
	if (undo->list->note.current.id != undo->target.after && check_later_changes(undo, NULL, err) < 0)
		return -1;
	if (!undo->target.before && undo->list->bulk)
		return 0;
	if (undo->list->note.current.id == undo->target.before)
		return error_code(err, EBUSY, "the feed of list %s is already as it was before change %ju",
				  undo->list_name, (uintmax_t)undo->target.id);

	int back = feed_find_version(undo->store, undo->list, undo->target.before, err);

	*versions = (size_t)back;
	if (back)
		return back < 0 ? -1 : 0;
	return error_code(err, EBUSY,
			  "the version that list %s had before change %ju is no longer kept; load its file again",
			  undo->list_name, (uintmax_t)undo->target.id);
}

static int undo_pause(struct undo *undo, const struct view *view, struct error *err)
{
	undo->change.after = undo->target.before;
	return check_later_changes(undo, NULL, err) < 0 ? -1 : pause_change(view, undo->list, &undo->change, err);
}

static int reverse(struct undo *undo, struct error *err)
{
	if (undo->target.kind == CHANGE_FINAL)
		return error_code(
			err, EBUSY,
			"change %ju (%.*s) cannot be undone, since what it deleted is gone; load the list again",
			(uintmax_t)undo->target.id, SLICE_ARGS(undo->target.command));
	if (undo->target.kind == CHANGE_LISTINGS)
		return transaction_alone(undo->db, undo_listings, undo, err);

	struct view *view = db_begin_change(undo->db);
	size_t versions = 0;
	int result = find_list(undo, view, err);

	if (result == 0 && undo->target.kind == CHANGE_PAUSE) {
		result = undo_pause(undo, view, err);
	} else if (result == 0 && (result = count_versions(undo, &versions, err)) == 0) {
		view_release(&view);
		result = feed_go_back(undo->db, undo->list_name, versions, &undo->change, err);
	}
	return db_end_change(undo->db, &view, result, err);
}

static int describe(const struct undo *undo, json_t *reply, struct error *err)
{
	AUTO(buf_free) struct buf scratch = { 0 };
	struct change_record logged;

	if (change_log_find(undo->store, undo->change.id, &scratch, &logged, err) > 0 &&
	    json_merge(reply, change_record_json(&logged), err) < 0)
		return -1;
	return json_merge(reply,
			  json_pack("{ss sI so}", "list", undo->list_name, "undid", (json_int_t)undo->target.id,
				    "undid_command", json_text(undo->target.command)),
			  err);
}

static int run_undo(struct request *request, struct error *err)
{
	struct undo undo = { request->service->db, db_store(request->service->db), request->caller.name,
			     request_flag(request, "force") };
	int result = find_target(&undo, request, err) < 0 || reverse(&undo, err) < 0
			     ? -1
			     : describe(&undo, request->reply, err);

	buf_free(&undo.scratch);
	return result;
}

/* Without an `id`, it takes the caller's last change. */
const struct request_type undo_request = {
	"undo",   RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, PARAMETERS({ "id", TYPE_COUNT }, { "force", TYPE_FLAG }),
	run_undo,
};
