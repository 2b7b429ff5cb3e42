/* Reverses a change of the log, as a new change. */
#include "blocklist/service/operations/undo.h"

#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/rule.h"
#include "blocklist/mail/scope.h"
#include "blocklist/service/operations/feed.h"
#include "blocklist/service/operations/pause.h"

struct undo {
	struct request *request;
	struct store *store;
	const char *caller;
	struct buf scratch;
	struct change_record target, change;
	char reason[48];

	struct transaction *transaction;
	const struct list *list;
	/* What has changed since, by row key or for a feed or pause by list: from which change on that does not count.
	 */
	json_t *contested;
	struct buf key, first, last; /* the least and the greatest of those row keys */
	const struct change_record *later;
};

static void undo_free(struct undo *undo)
{
	struct buf *bufs[] = { &undo->scratch, &undo->key, &undo->first, &undo->last };

	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_free(bufs[i]);
	json_decref(undo->contested);
}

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
	/* `let-through` makes a customer's exceptions in other lists too. */
	if (!caller_has_list(caller, undo->target.list) && !is_one_of(undo->target.command, "let-through undo"))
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

	if (found > 0 && request->caller.scope.len)
		found = check_scope(undo, &request->caller, err);
	if (found == 0)
		return error_code(err, ENOENT, "there is no change %ju; `bloomgate changes` shows each with its id",
				  id);
	snprintf(undo->reason, sizeof(undo->reason), "undo of change %ju", id);
	return found < 0 ? -1 : 0;
}

static int contest(struct undo *undo, struct slice key, struct error *err)
{
	buf_append_slice(&undo->first, undo->first.len ? slice_of("") : key);
	buf_clear(&undo->last);
	buf_append_slice(&undo->last, key);
	return undo->first.failed || undo->last.failed ||
			       json_object_setn_new_nocheck(undo->contested, key.data, key.len,
							    json_integer(INT64_MAX)) < 0
		       ? error_no_memory(err)
		       : 0;
}

/* Fails if the later change stands in the way of what is contested. One that was itself undone does not. */
static int object_to(struct undo *undo, struct slice key, struct slice what, struct error *err)
{
	const struct change_record *later = undo->later;
	json_t *skip_from = json_object_getn(undo->contested, key.data, key.len);

	if (later->id >= (uint64_t)json_integer_value(skip_from))
		return 1;
	if (later->undoes > undo->target.id) {
		json_integer_set(skip_from, (json_int_t)later->undoes);
		return 1;
	}
	return error_code(
		err, EBUSY,
		"the later change %ju (%.*s, %s) touched %.*s too, so nothing was undone; undo that one first, "
		"or give --force",
		(uintmax_t)later->id, SLICE_ARGS(later->command), format_moment(later->time).text, SLICE_ARGS(what));
}

static int set_key(struct undo *undo, const struct listing *listing, struct error *err)
{
	buf_clear(&undo->key);
	listing_row(&undo->key, listing);
	return buf_check(&undo->key, err);
}

static int check_later_step(void *context, const struct change_step *step, struct error *err)
{
	struct undo *undo = context;

	return set_key(undo, &step->after, err) < 0 ? -1
						    : object_to(undo, buf_slice(&undo->key), step->after.entry, err);
}

/* One walk through the later changes, newest first, serves all that is contested. */
static int check_later(void *context, const struct change_record *later, struct error *err)
{
	struct undo *undo = context;
	const struct change_record *target = &undo->target;

	undo->later = later;
	if (later->id <= target->id)
		return 0;
	if (later->kind != target->kind ||
	    (later->scope.len && target->scope.len && !scope_covers(later->scope, target->scope) &&
	     !scope_covers(target->scope, later->scope)))
		return 1;
	if (later->kind != CHANGE_LISTINGS)
		return object_to(undo, later->list, later->list, err);
	return change_log_each_step(undo->store, later->id, buf_slice(&undo->first), buf_slice(&undo->last),
				    check_later_step, undo, err) < 0
		       ? -1
		       : 1;
}

static int check_later_changes(struct undo *undo, struct error *err)
{
	if (request_flag(undo->request, "force") || !json_object_size(undo->contested))
		return 0;
	return change_log_each(undo->store, UINT64_MAX, check_later, undo, err);
}

static const struct list *find_list(const struct view *view, const struct change_record *change, struct slice name,
				    struct error *err)
{
	char text[LIST_NAME_MAX + 1];

	slice_copy(name, text, sizeof(text));

	const struct list *list = view_find(view, text);

	if (list && list->record.dropped_at < change->time)
		return list;
	error_fill(err, EBUSY, "the list %s has been dropped since change %ju, which cannot be undone now", text,
		   (uintmax_t)change->id);
	return NULL;
}

static int note_maker(void *by_trigger, const struct change_step *step, struct error *err)
{
	*(int *)by_trigger = step->after.by_trigger;
	return 0;
}

int undo_check(const struct view *view, const struct caller *caller, const struct change_record *change,
	       struct error *err)
{
	int by_trigger = -1;

	if (change->kind == CHANGE_FINAL)
		return error_code(
			err, EBUSY,
			"change %ju (%.*s) cannot be undone, since what it deleted is gone; load the list again",
			(uintmax_t)change->id, SLICE_ARGS(change->command));
	if (!find_list(view, change, change->list, err))
		return -1;
	if (change->kind != CHANGE_LISTINGS)
		return caller_check(caller, RIGHT_WRITE | RIGHT_ADMIN, err);
	if (change_log_each_step(view->store, change->id, slice_of(""), slice_of(""), note_maker, &by_trigger, err) < 0)
		return -1;
	if (by_trigger < 0)
		return error_code(err, EBUSY, "the entries of change %ju have been erased", (uintmax_t)change->id);
	return caller_check(
		caller, RIGHT_WRITE | (by_trigger || slice_is_word(change->command, "import") ? RIGHT_ADMIN : 0), err);
}

/* Such a listing can let mail past Postfix's other restrictions. */
static bool may_permit(const struct list *list, const struct listing *listing)
{
	struct rule rule;

	rule_parse_as_postfix(listing->rule, &rule);
	return list->settings.by_name && !listing->scope.len && (rule.is_ok || rule.is_restriction);
}

static int restore(void *context, const struct change_step *step, struct error *err)
{
	struct undo *undo = context;
	struct listing_batch *listing_batch = &undo->transaction->listing_batch;
	struct listing last, listing = step->after, before = step->before;
	int found = listing_batch_last(listing_batch, &step->after, &last, err);

	if (found < 0 || !(undo->list = find_list(undo->transaction->view, &undo->target, listing.list, err)))
		return -1;
	if (found && (last.clock != listing.clock || last.host != listing.host) &&
	    (set_key(undo, &listing, err) < 0 || contest(undo, buf_slice(&undo->key), err) < 0))
		return -1;
	if (step->has_before)
		listing_uncover(&before, undo->change.time);
	if (step->has_before && list_enforces(undo->list, &before, undo->change.time)) {
		listing = before;
		listing.allow_wide = true;
		listing.made_at = listing_made_at(&before);
	} else {
		listing = (struct listing){ .entry = listing.entry,
					    .scope = listing.scope,
					    .verb = LISTING_FORGET,
					    .author = undo->change.author,
					    .reason = undo->change.reason };
	}
	if (may_permit(undo->list, &listing) && caller_check(&undo->request->caller, RIGHT_ADMIN, err) < 0)
		return -1;
	list_fill_listing(undo->list, &listing);
	return listing_batch_validate(listing_batch, &listing, err) < 0 ||
			       transaction_put(undo->transaction, &undo->change, listing, found ? &last : NULL, err) < 0
		       ? -1
		       : 1;
}

static int undo_listings(struct undo *undo, struct error *err)
{
	if (change_log_each_step(undo->store, undo->target.id, slice_of(""), slice_of(""), restore, undo, err) < 0 ||
	    check_later_changes(undo, err) < 0 || transaction_end(undo->transaction, &undo->change.id, err) < 0)
		return -1;
	return change_log_last(&undo->transaction->log, &undo->change, err);
}

static int reverse(struct undo *undo, struct error *err)
{
	const struct change_record *target = &undo->target;

	if (undo_check(undo->transaction->view, &undo->request->caller, target, err) < 0 ||
	    !(undo->list = find_list(undo->transaction->view, target, target->list, err)))
		return -1;
	if (target->kind == CHANGE_LISTINGS)
		return undo_listings(undo, err);
	if ((target->kind == CHANGE_PAUSE || undo->list->note.current.id != target->after) &&
	    (contest(undo, target->list, err) < 0 || check_later_changes(undo, err) < 0))
		return -1;
	undo->change.after = target->before;
	return target->kind == CHANGE_PAUSE
		       ? pause_undo(undo->transaction, undo->list, target, &undo->change, err)
		       : feed_return(undo->transaction, undo->request, undo->list, &undo->change, err);
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	struct undo *undo = context;
	json_t *reply = undo->request->reply;

	undo->transaction = transaction;
	undo->change = transaction_begin(transaction, "undo", slice_of(undo->caller), slice_of(undo->reason));
	undo->change.undoes = undo->target.id;
	undo->change.scope = undo->target.scope;
	if (reverse(undo, err) < 0 || json_merge(reply, change_record_json(&undo->change), err) < 0)
		return -1;
	return json_merge(reply, json_pack("{so}", "undid_command", json_text(undo->target.command)), err);
}

static int run_undo(struct request *request, struct error *err)
{
	AUTO(undo_free)
	struct undo undo = { request, db_store(request->service->db), request->caller.name,
			     .contested = json_object() };

	return find_target(&undo, request, err) < 0 ? -1 : transaction_alone(request, plan, &undo, err);
}

/* Without an `id`, it takes the caller's last change. */
const struct request_type undo_request = {
	"undo",   RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, PARAMETERS({ "id", TYPE_COUNT }, { "force", TYPE_FLAG }),
	run_undo,
};
