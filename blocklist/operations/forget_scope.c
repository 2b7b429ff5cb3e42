/* Forgets all that was said for a mailbox, or for a domain and its mailboxes: one change for each list. */
#include "blocklist/address/scope.h"
#include "blocklist/operations/edit.h"
#include "blocklist/operations/request.h"

struct leaving {
	struct entry scope;
	struct author author;
	struct slice reason;
	bool dry_run;
	json_t *rows;

	struct edit *edit;
	struct change_record record;
	uint64_t count;
};

static int forget(void *context, const struct listing *last, struct error *err)
{
	struct leaving *leaving = context;
	struct listing listing = *last;

	if (!listing_in_force(last, leaving->record.time))
		return 1;
	leaving->count++;
	listing.verb = LISTING_FORGET;
	listing.expires = 0;
	listing.rule = slice_of("");
	listing.author = leaving->record.author;
	listing.reason = leaving->reason;
	return leaving->dry_run || edit_put(leaving->edit, &leaving->record, listing, last, err) == 0 ? 1 : -1;
}

static int forget_in(struct leaving *leaving, const char *list, struct error *err)
{
	uint64_t id;

	leaving->count = 0;
	if (listings_within(leaving->edit->view->store, list, entry_slice(&leaving->scope), forget, leaving, err) < 0 ||
	    edit_end(leaving->edit, &id, err) < 0)
		return -1;
	if (!leaving->count)
		return 0;
	return json_push(leaving->rows,
			 json_pack("{ss so sI so?}", "list", list, "for", json_text(entry_slice(&leaving->scope)),
				   "entries", (json_int_t)leaving->count, "change",
				   id ? json_integer((json_int_t)id) : NULL),
			 err);
}

static int plan(void *context, struct edit *edit, struct error *err)
{
	struct leaving *leaving = context;

	leaving->edit = edit;
	leaving->record = edit_begin(edit, "forget", slice_of(leaving->author.text), leaving->reason);
	for (size_t i = 0; i < edit->view->list_count; i++)
		if (forget_in(leaving, edit->view->lists[i].settings.name, err) < 0)
			return -1;
	return 0;
}

int operation_forget_scope(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct leaving leaving = { .reason = json_get_text(request, "reason"),
				   .dry_run = json_get_flag(request, "dry_run"),
				   .rows = json_array() };

	if (json_object_set_new(reply, "lists", leaving.rows) < 0)
		return error_no_memory(err);
	if (scope_parse(json_get_text(request, "for"), &leaving.scope, err) < 0 ||
	    listing_check_reason(leaving.reason, err) < 0 || request_author(context, request, &leaving.author, err) < 0)
		return -1;
	return edit_alone(context->db, plan, &leaving, err);
}
