/* add, remove, except and forget. */
#include "blocklist/address/scope.h"
#include "blocklist/operations/edit.h"
#include "blocklist/operations/request.h"
#include "blocklist/operations/section.h"
#include "blocklist/rule.h"
#include "blocklist/verdict/verdict.h"

struct change {
	const json_t *request;
	struct author author;
	json_t *reply, *results; /* the second has an object for each entry */

	/* For each attempt. */
	struct edit *edit;
	struct list list;
	struct change_record record;
	struct listing model; /* all but the entry, its scope and its rule */
	struct buf rule;
};

static const char *optional_text(const json_t *request, const char *key)
{
	return json_string_value(json_object_get(request, key));
}

static bool chooses_settings(const json_t *request)
{
	return optional_text(request, "action") || optional_text(request, "check");
}

static int check_list(const struct view *view, const json_t *request, struct error *err)
{
	const json_t *section = json_object_get(request, "section");
	const char *name = json_get_text(request, "list").data;

	if (section)
		return section_check(view, name, section, err);
	if (strcmp(name, "local") == 0 || strcmp(name, "allow") == 0 || json_get_flag(request, "create") ||
	    view_require(view, name, err))
		return 0;
	if (json_says(request, "op", "forget"))
		return -1;
	return error_hint(err, "to start a new list, give --create");
}

static int choose_list(struct change *change, struct error *err)
{
	const struct view *view = change->edit->view;
	const json_t *request = change->request;

	if (check_list(view, request, err) < 0 ||
	    list_choose(view, json_get_text(request, "list").data, optional_text(request, "action"),
			optional_text(request, "check"), &change->list, err) < 0)
		return -1;
	if (!chooses_settings(request) || json_get_flag(request, "dry_run"))
		return 0;
	return amendment_choose(&change->edit->amendment, &change->list, err);
}

static int read_model(struct change *change, struct error *err)
{
	const json_t *request = change->request;
	enum listing_verb verb = 0;

	while (verb < LISTING_FORGET && !json_says(request, "op", listing_verb_name(verb)))
		verb++;
	change->record = edit_begin(change->edit, listing_verb_name(verb), slice_of(change->author.text),
				    json_get_text(request, "reason"));
	change->model = (struct listing){
		.verb = verb,
		.allow_wide = json_get_flag(request, "allow_wide"),
		.host_name = change->record.host,
		.author = change->record.author,
		.reason = change->record.reason,
	};
	list_fill_listing(&change->list, &change->model);
	return request_expiry(request, change->record.time, &change->model.expires, err);
}

static int read_rule(struct change *change, struct slice text, struct listing *listing, struct error *err)
{
	struct rule rule;
	const char *cause = rule_parse(text, &rule);

	if (listing->verb != LISTING_ADD || change->list.settings.action != ACTION_MAP)
		return error_code(err, EINVAL,
				  "--do is for adding to a list whose action is map, and %s has the action %s",
				  change->list.settings.name, action_name(change->list.settings.action));
	if (cause)
		return error_code(err, EINVAL, "--do: '%.*s' cannot be done: %s",
				  (int)(text.len < 200 ? text.len : 200), text.data, cause);
	buf_clear(&change->rule);
	if (rule_append(&change->rule, &rule))
		json_object_set_new(change->reply, "reworded", json_text(buf_slice(&change->rule)));
	/* A bare REJECT is what no rule means. */
	if (!slice_is_word(buf_slice(&change->rule), "REJECT"))
		listing->rule = buf_slice(&change->rule);
	return buf_check(&change->rule, err);
}

/* An entry is a string, or an object that may have its own "for" and "do". */
static const json_t *part_of(const struct change *change, const json_t *given, const char *key)
{
	const json_t *own = json_object_get(given, key), *part = own ? own : json_object_get(change->request, key);

	return json_is_null(part) ? NULL : part;
}

static struct slice text_of(const json_t *value)
{
	return slice_make(json_is_string(value) ? json_string_value(value) : "", json_string_length(value));
}

static int read_listing(struct change *change, const json_t *given, struct entry *entry, struct entry *scope,
			struct listing *listing, struct error *err)
{
	const json_t *for_whom = part_of(change, given, "for"), *rule = part_of(change, given, "do");

	if (listing_parse_for(text_of(json_is_object(given) ? json_object_get(given, "entry") : given), listing->roles,
			      entry, err) < 0 ||
	    (for_whom && scope_parse(text_of(for_whom), scope, err) < 0) ||
	    (rule && read_rule(change, text_of(rule), listing, err) < 0))
		return -1;
	listing->entry = entry_slice(entry);
	if (for_whom)
		listing->scope = entry_slice(scope);
	return amendment_validate(&change->edit->amendment, listing, err);
}

/* `last` is the entry's newest listing, or NULL. */
static bool is_news(const struct change *change, const struct listing *listing, const struct listing *last)
{
	/* In a fleet, a first `forget` may be meant for a listing that has yet to arrive. */
	if (!last || !list_enforces(&change->list, last, change->record.time))
		return listing->verb != LISTING_FORGET ||
		       (change->edit->view->config->fleet_url && !(last && last->verb == LISTING_FORGET));
	if (listing->verb == LISTING_REMOVE && last->verb == LISTING_EXCEPT)
		return false;
	return listing->verb != last->verb || listing->expires != last->expires ||
	       !slice_equal(listing->reason, last->reason) || !slice_equal(listing->rule, last->rule);
}

static int change_entry(struct change *change, const json_t *given, struct error *err)
{
	struct listing listing = change->model, newest;
	struct entry entry, scope;

	if (read_listing(change, given, &entry, &scope, &listing, err) < 0)
		return json_get_count(given, "line")
			       ? error_wrap(err, "line %ju", (uintmax_t)json_get_count(given, "line"))
			       : -1;
	if (json_get_flag(change->request, "dry_run"))
		return 0;

	int found = amendment_last(&change->edit->amendment, &listing, &newest, err);
	const struct listing *last = found > 0 ? &newest : NULL;
	bool enforced = last && list_enforces(&change->list, last, change->record.time);
	bool changed = is_news(change, &listing, last);

	if (found < 0 || json_push(change->results,
				   json_pack("{s:o, s:b, s:s?, s:o?}", "entry", json_text(listing.entry), "changed",
					     changed, "before", enforced ? listing_verb_name(last->verb) : NULL, "for",
					     listing.scope.len ? json_text(listing.scope) : NULL),
				   err) < 0)
		return -1;
	return changed ? edit_put(change->edit, &change->record, listing, last, err) : 0;
}

static int plan(void *context, struct edit *edit, struct error *err)
{
	struct change *change = context;
	const json_t *entries = json_object_get(change->request, "entries");
	uint64_t id;

	change->edit = edit;
	json_array_clear(change->results);
	if (choose_list(change, err) < 0 || read_model(change, err) < 0)
		return -1;
	if (!json_array_size(entries))
		return error_code(err, EINVAL, "an entry is needed");
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (change_entry(change, json_array_get(entries, i), err) < 0)
			return -1;
	if (edit_end(edit, &id, err) < 0)
		return -1;
	return json_merge(change->reply,
			  json_pack("{s:s, s:s, s:s?, s:O?, s:o?}", "list", change->list.settings.name, "action",
				    action_name(change->list.settings.action), "expires",
				    change->model.expires ? format_moment(change->model.expires).text : NULL, "for",
				    json_object_get(change->request, "for"), "change",
				    id ? json_integer((json_int_t)id) : NULL),
			  err);
}

/* A value that the entry matches and no narrower entry is likely to. Empty where there is no such thing. */
static void append_example(struct buf *out, const struct list *list, struct slice text)
{
	const unsigned named = ROLE_CLIENT | ROLE_HELO | ROLE_LOGIN;
	struct entry entry;

	if (list->settings.roles & named)
		buf_append_slice(out, entry_is_pattern(text) ? slice_of("") : text);
	else if (!entry_parse(text, &entry))
		buf_printf(out, "%s%s",
			   entry.kind == ENTRY_AT_DOMAIN    ? "-"
			   : entry.kind == ENTRY_SUBDOMAINS ? "-@0"
			   : entry.kind == ENTRY_DOMAIN     ? "-@"
							    : "",
			   entry.text);
}

/* Adds to each result the entry, if any, through which the list still matches. The change stands even if this fails. */
static void note_what_matches(const struct view *view, const struct list *list, json_t *results)
{
	AUTO(judge_destroy) struct judge *judge = NULL;
	AUTO(buf_free) struct buf example = { 0 };
	struct error err;

	for (size_t i = 0; i < json_array_size(results) && (judge || judge_create(&judge, &err) == 0); i++) {
		json_t *result = json_array_get(results, i);
		struct finding finding;

		buf_clear(&example);
		append_example(&example, list, json_get_text(result, "entry"));
		if (example.len && !json_get_text(result, "for").len &&
		    judge_list(judge, view, list, buf_slice(&example), &finding, &err) == 0 &&
		    finding.mark == MARK_LISTED)
			json_object_set_new(result, "still_matched_by", json_text(finding.entry));
	}
}

/* Marks each result whose `add` has overridden an exception that the feed makes. */
static void note_feed_exceptions(const struct list *list, json_t *results)
{
	struct error err;

	for (size_t i = 0; list->backend && i < json_array_size(results); i++) {
		json_t *result = json_array_get(results, i);
		struct slice entry = json_get_text(result, "entry");
		enum mark mark;

		if (json_get_flag(result, "changed") && !json_says(result, "before", "add") &&
		    backend_get(list->backend, &entry, 1, &mark, &err) == 0 && mark == MARK_EXCEPTED)
			json_object_set_new(result, "excepted_in_feed", json_true());
	}
}

static void note_effects(struct db *db, const struct change *change)
{
	AUTO(view_release) struct view *view = db_view(db);
	const struct list *list = view_find(view, json_get_text(change->request, "list").data);

	if (list && change->model.verb == LISTING_ADD)
		note_feed_exceptions(list, change->results);
	else if (list)
		note_what_matches(view, list, change->results);
}

int operation_change(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct change change = { request, .reply = reply, .results = json_array() };

	if (json_object_set_new(reply, "entries", change.results) < 0)
		return error_no_memory(err);
	if (list_name_check(json_get_text(request, "list"), err) < 0 ||
	    request_author(context, request, &change.author, err) < 0)
		return -1;

	/* The others of a group would not see the list's new settings. */
	int result = (chooses_settings(request) ? edit_alone : edit_together)(context->db, plan, &change, err);

	buf_free(&change.rule);
	if (result == 0)
		note_effects(context->db, &change);
	return result;
}
