/* add, remove, except and forget. */
#include "base/units.h"
#include "blocklist/fleet/hosts.h"
#include "blocklist/fleet/rows.h"
#include "blocklist/lists/amendment.h"
#include "blocklist/operations/operation.h"
#include "blocklist/operations/section.h"
#include "blocklist/verdict/verdict.h"

struct change {
	struct list list;
	struct listing model; /* all but the entry and the clock */
	struct host_name host_name;
	struct amendment amendment;
	json_t *results; /* one object for each entry */
};

static int choose_list(struct change *change, const struct view *view, const json_t *request, struct error *err)
{
	const json_t *section = json_object_get(request, "section");
	struct slice name = json_get_text(request, "list");

	if (list_name_check(name, err) < 0)
		return -1;
	change->list = view_find_or_default(view, name.data);
	if (section)
		return section_check(view, name.data, section, err);
	if (strcmp(name.data, "local") == 0 || strcmp(name.data, "allow") == 0 || json_get_flag(request, "create") ||
	    view_require(view, name.data, err))
		return 0;
	if (json_says(request, "op", "forget"))
		return -1;
	return error_hint(err, "to start a new list, give --create");
}

static int read_model(struct change *change, const struct view *view, const char *author, const json_t *request,
		      struct error *err)
{
	const json_t *expires_in = json_object_get(request, "expires_in");
	json_int_t lifetime = json_integer_value(expires_in);
	enum listing_verb verb = 0;

	if (expires_in && lifetime <= 0)
		return error_code(err, EINVAL, "the time until it expires must be above zero");
	while (verb < LISTING_FORGET && !json_says(request, "op", listing_verb_name(verb)))
		verb++;
	change->host_name = fleet_own_name(view->config);
	change->model = (struct listing){
		.list = slice_of(change->list.settings.name),
		.verb = verb,
		.action = change->list.settings.action,
		.roles = (uint8_t)change->list.settings.roles,
		.allow_wide = json_get_flag(request, "allow_wide"),
		.clock = env_now(view->env),
		.host = store_id(view->store),
		.host_name = slice_of(change->host_name.text),
		.author = slice_of(author),
		.reason = json_get_text(request, "reason"),
	};
	change->model.expires = lifetime ? change->model.clock + (uint64_t)lifetime : 0;
	return 0;
}

static int put(struct change *change, const struct listing *listing, struct error *err)
{
	struct amendment *amendment = &change->amendment;

	if (amendment_put(amendment, listing, err) < 0)
		return -1;
	if (amendment->view->config->fleet_url)
		return fleet_row_put(&amendment->batch, ROW_OUTBOX, listing, err);
	return place_give_up(&amendment->batch, amendment->view->store, err);
}

static int change_entry(struct change *change, const json_t *given, struct error *err)
{
	struct slice text =
		slice_make(json_is_string(given) ? json_string_value(given) : "", json_string_length(given));
	struct listing listing = change->model, last;
	struct entry entry;

	if (listing_parse_entry(text, &entry, err) < 0)
		return -1;
	listing.entry = entry_slice(&entry);
	if (!(entry.kind & role_type(listing.roles)->kinds))
		return error_code(err, EINVAL, "a list that checks %s cannot hold '%s'", role_type(listing.roles)->name,
				  entry.text);
	if (amendment_validate(&change->amendment, &listing, err) < 0)
		return -1;

	int found = amendment_find(&change->amendment, listing.list, listing.entry, &last, err);

	if (found < 0)
		return -1;

	bool enforced = found && list_enforces(&change->list, &last, listing.clock);
	bool changed = !(listing.verb == LISTING_REMOVE && enforced && last.verb == LISTING_EXCEPT);

	/* The clock's logical part: whatever the time, a change follows all that this host has seen of the entry. */
	if (found && last.clock >= listing.clock)
		listing.clock = last.clock + 1;
	if (json_push(change->results,
		      json_pack("{s:o, s:b, s:s?}", "entry", json_text(listing.entry), "changed", changed, "before",
				enforced ? listing_verb_name(last.verb) : NULL),
		      err) < 0)
		return -1;
	return changed ? put(change, &listing, err) : 0;
}

static int change_entries(struct change *change, const struct view *view, const json_t *request, struct error *err)
{
	const json_t *entries = json_object_get(request, "entries");

	if (!json_array_size(entries))
		return error_code(err, EINVAL, "an entry is needed");

	int result = amendment_init(&change->amendment, view, err);

	for (size_t i = 0; result == 0 && i < json_array_size(entries); i++)
		result = change_entry(change, json_array_get(entries, i), err);
	if (result == 0)
		result = amendment_commit(&change->amendment, err);
	amendment_free(&change->amendment);
	return result;
}

/* Adds to each result the entry, if any, through which the list still matches. The change stands even if this fails. */
static void note_what_matches(struct db *db, const char *name, json_t *results)
{
	AUTO(view_release) struct view *view = db_view(db);
	const struct list *list = view_find(view, name);
	AUTO(judge_destroy) struct judge *judge = NULL;
	AUTO(buf_free) struct buf address = { 0 };
	struct error err;

	for (size_t i = 0; list && i < json_array_size(results) && (judge || judge_create(&judge, &err) == 0); i++) {
		struct slice entry = json_get_text(json_array_get(results, i), "entry");
		struct finding finding;

		/* A domain is tried through an address that no narrower entry is likely to name. */
		buf_clear(&address);
		buf_append_string(&address, entry.data[0] == '@'      ? "-"
					    : entry.data[0] == '.'    ? "-@0"
					    : strchr(entry.data, '@') ? ""
								      : "-@");
		buf_append_slice(&address, entry);
		if (judge_list(judge, view, list, buf_slice(&address), &finding, &err) == 0 &&
		    finding.mark == MARK_LISTED)
			json_object_set_new(json_array_get(results, i), "still_matched_by", json_text(finding.entry));
	}
}

int operation_change(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct change change = { .results = json_array() };

	if (json_object_set_new(reply, "entries", change.results) < 0)
		return error_no_memory(err);

	struct view *view = db_begin_change(context->db);
	int result = choose_list(&change, view, request, err) < 0 ||
				     read_model(&change, view, context->author, request, err) < 0
			     ? -1
			     : change_entries(&change, view, request, err);

	if (db_end_change(context->db, &view, result, err) < 0)
		return -1;
	if (change.model.verb != LISTING_ADD)
		note_what_matches(context->db, change.list.settings.name, change.results);
	json_object_update_new(
		reply, json_pack("{s:s, s:s, s:o?}", "list", change.list.settings.name, "action",
				 action_name(change.list.settings.action), "expires",
				 change.model.expires ? json_string(format_moment(change.model.expires).text) : NULL));
	return 0;
}
