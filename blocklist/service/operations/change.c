/* add, remove, except and forget. */
#include "base/words.h"
#include "blocklist/fleet/fleet.h"
#include "blocklist/mail/rule.h"
#include "blocklist/mail/scope.h"
#include "blocklist/service/core/section.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/service/operations/effects.h"

/* So that a long table that is added every hour does not travel every hour. */
#define REPEATS_MAX 100

struct change {
	const struct request *request;
	struct user_name author;
	json_t *reply, *results; /* the second has an object for each entry */

	/* For each attempt. */
	struct transaction *transaction;
	struct list list;
	struct change_record record;
	struct listing model; /* all but the entry, its scope and its rule */
	struct buf rule;
	const char *wide; /* what the entry in hand covers, if that is a great deal */
	uint64_t changed, repeated;
	bool cut_off; /* from its fleet, so that it cannot tell what is news */
};

/* One entry, as the request has it. A scope or a rule that it lacks has NULL for its data. */
struct given {
	struct slice entry, scope, rule;
};

static bool chooses_settings(const struct request *request)
{
	return request_string(request, "action") || request_string(request, "check");
}

static int check_list(const struct view *view, const struct request *request, struct error *err)
{
	const json_t *section = json_object_get(request->parameters, "section");
	const char *name = request_string(request, "list");

	if (section)
		return section_check(view, name, section, NULL, err);
	if (request_flag(request, "create") || view_check_name(view, name, err) == 0)
		return 0;
	if (strcmp(request->type->name, "forget") == 0 || !(request->caller.rights & RIGHT_OWNER))
		return -1;
	return error_hint(err, "to start a new list, give --create");
}

static int choose_list(struct change *change, struct error *err)
{
	const struct view *view = change->transaction->view;
	const struct request *request = change->request;

	if (check_list(view, request, err) < 0 ||
	    list_choose(view, request_string(request, "list"), request_string(request, "action"),
			request_string(request, "check"), &change->list, err) < 0)
		return -1;
	if (!chooses_settings(request) || request_flag(request, "dry_run"))
		return 0;
	return listing_batch_choose(&change->transaction->listing_batch, &change->list, err);
}

static void read_model(struct change *change)
{
	const struct request *request = change->request;
	enum listing_verb verb = 0;

	while (verb < LISTING_FORGET && strcmp(request->type->name, listing_verb_name(verb)) != 0)
		verb++;
	change->record = transaction_begin(change->transaction, listing_verb_name(verb), slice_of(change->author.text),
					   request_text(request, "reason"));
	change->model = (struct listing){
		.verb = verb,
		.allow_wide = request_flag(request, "allow_wide"),
		.expires = request_number(request, "expires"),
		.host_name = change->record.host,
		.author = change->record.author,
		.reason = change->record.reason,
	};
	list_fill_listing(&change->list, &change->model);
}

static int read_rule(struct change *change, struct slice text, struct listing *listing, struct error *err)
{
	struct rule rule;
	const char *cause = rule_parse(text, &rule);

	if (listing->verb != LISTING_ADD || change->list.settings.action != ACTION_MAP)
		return error_code(err, EINVAL,
				  "--do is for adding to a list whose action is map, and %s has the action %s",
				  change->list.settings.name, action_name(change->list.settings.action));
	if (cause && change->list.settings.by_name && rule_suits_postfix(text)) {
		listing->rule = text;
		return 0;
	}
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

static struct slice part_of(const struct change *change, const json_t *item, const char *key)
{
	const json_t *own = json_object_get(item, key),
		     *part = own ? own : json_object_get(change->request->parameters, key);

	return slice_make(json_string_value(part), json_string_length(part));
}

/* An item is a string, or an object that may have its own "for" and "do". */
static struct given read_item(const struct change *change, const json_t *item)
{
	return (struct given){ json_is_object(item) ? json_get_text(item, "entry")
						    : slice_make(json_string_value(item), json_string_length(item)),
			       part_of(change, item, "for"), part_of(change, item, "do") };
}

static int read_listing(struct change *change, struct given given, struct entry *entry, struct entry *scope,
			struct listing *listing, struct error *err)
{
	/* Asked before it is parsed, so that a stranger's expression is not even compiled. */
	if (change->request->caller.scope.len && slice_starts_with(trim_blanks(given.entry), slice_of("/")))
		return error_code(err, EPERM, "this token cannot list a regular expression; use * and ? instead");
	if (listing_parse_for(given.entry, listing->roles, entry, err) < 0 ||
	    (given.scope.data && scope_parse_untagged(given.scope, scope, err) < 0) ||
	    (given.rule.data && read_rule(change, given.rule, listing, err) < 0))
		return -1;
	listing->entry = entry_slice(entry);
	if (given.scope.data)
		listing->scope = entry_slice(scope);
	/* Only the owner can ask to be brief, and for them this check only adds a note. */
	if (!request_flag(change->request, "brief") &&
	    transaction_check_width(change->transaction, &change->request->caller, listing, entry, &change->wide, err) <
		    0)
		return -1;
	return listing_batch_validate(&change->transaction->listing_batch, listing, err);
}

/* `last` is the entry's newest listing, or NULL. */
static bool is_news(const struct change *change, const struct listing *listing, const struct listing *last)
{
	/* In a fleet, a first `forget` may be meant for a listing that has yet to arrive. */
	if (!last || !list_enforces(&change->list, last, change->record.time))
		return listing->verb != LISTING_FORGET ||
		       (change->transaction->view->config->fleet_url && !(last && last->verb == LISTING_FORGET));
	if (listing->verb == LISTING_REMOVE && last->verb == LISTING_EXCEPT)
		return false;
	return listing->verb != last->verb || listing->expires != last->expires ||
	       !slice_equal(listing->reason, last->reason) || !slice_equal(listing->rule, last->rule);
}

/* Of an allow and a block of one entry the later wins, so to say either again is news after the other. Returns 1, 0 or
 * -1. */
static int is_contradicted(const struct change *change, const struct listing *last, struct error *err)
{
	const struct view *view = change->transaction->view;
	AUTO(listing_finder_free) struct listing_finder finder = { 0 };
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	struct listing wanted = *last, other;

	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		if (list_allows(list) == list_allows(&change->list) || !list->record.exists ||
		    !role_is(list->settings.roles, TRAIT_SENDER) || !role_is(last->roles, TRAIT_SENDER))
			continue;
		wanted.list = slice_of(list->settings.name);

		int found = !snapshot && snapshot_take(view->store, &snapshot, err) < 0
				    ? -1
				    : listing_get(&finder, snapshot, &wanted, change->record.time, &other, err);

		if (found < 0 ||
		    (found && other.verb == LISTING_ADD && list_enforces(list, &other, change->record.time) &&
		     listing_made_at(&other) > listing_made_at(last)))
			return found;
	}
	return 0;
}

/* Whether effects_note() or the command may have something to say of the entry. */
static bool may_surprise(const struct change *change, const struct listing *listing, const struct listing *last)
{
	return (last && last->verb == LISTING_EXCEPT) ||
	       (listing->verb == LISTING_ADD ? change->list.backend != NULL : !listing->scope.len);
}

static int change_entry(struct change *change, struct given given, struct error *err)
{
	struct listing listing = change->model, newest;
	struct entry entry, scope;

	if (read_listing(change, given, &entry, &scope, &listing, err) < 0)
		return -1;
	/* The command tries the rows of a table only for their errors. */
	if (request_flag(change->request, "dry_run") && request_string(change->request, "rows"))
		return 0;

	int found = listing_batch_last(&change->transaction->listing_batch, &listing, &newest, err);
	const struct listing *last = found > 0 ? &newest : NULL;
	bool enforced = last && list_enforces(&change->list, last, change->record.time);
	int changed = is_news(change, &listing, last) || (change->cut_off && last && last->verb == listing.verb);

	if (!changed && enforced && listing.verb == LISTING_ADD)
		changed = is_contradicted(change, last, err);
	if (found < 0 || changed < 0)
		return -1;
	change->changed += changed;
	if ((may_surprise(change, &listing, last) || !request_flag(change->request, "brief")) &&
	    json_push(change->results,
		      json_pack("{s:o, s:b, s:s?, s:o?, s:s*}", "entry", json_text(listing.entry), "changed", changed,
				"before", enforced ? listing_verb_name(last->verb) : NULL, "for",
				listing.scope.len ? json_text(listing.scope) : NULL, "wide", change->wide),
		      err) < 0)
		return -1;
	if (request_flag(change->request, "dry_run"))
		return !changed || request_flag(change->request, "brief")
			       ? 0
			       : effects_note_replaced(
					 change->transaction->view, &change->list, &listing, enforced ? last : NULL,
					 json_array_get(change->results, json_array_size(change->results) - 1), err);
	if (changed)
		return transaction_put(change->transaction, &change->record, listing, last, err);
	/* Another host may have said otherwise while it was cut off. */
	if (last && change->transaction->view->config->fleet_url && change->repeated++ < REPEATS_MAX)
		return transaction_repeat(change->transaction, last, err);
	return 0;
}

/* Each is LINE, SCOPE and ENTRY with tabs between. An object for each would cost more than the change itself. */
static int change_rows(struct change *change, struct slice rows, struct error *err)
{
	struct given given = read_item(change, NULL);

	for (struct slice row; take_line(&rows, &row);) {
		struct slice line = take_until(&row, '\t'), scope = take_until(&row, '\t');

		given.entry = row;
		given.scope = scope.len ? scope : (struct slice){ 0 };
		if (change_entry(change, given, err) < 0)
			return error_wrap(err, "line %.*s", SLICE_ARGS(line));
	}
	return json_merge(change->reply, json_pack("{sI}", "changed", (json_int_t)change->changed), err);
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	struct change *change = context;
	const json_t *entries = json_object_get(change->request->parameters, "entries");
	const json_t *entry = json_object_get(change->request->parameters, "entry");
	struct slice rows = request_text(change->request, "rows");
	uint64_t id;

	change->transaction = transaction;
	change->changed = change->repeated = 0;
	change->cut_off = transaction->view->config->fleet_url && !fleet_is_in_step(change->request->service->fleet);
	json_array_clear(change->results);
	if (choose_list(change, err) < 0)
		return -1;
	read_model(change);
	if (!entry == !json_array_size(entries) && !rows.len)
		return error_code(err, EINVAL, "an entry is needed");
	if ((entry && change_entry(change, read_item(change, entry), err) < 0) ||
	    (rows.len && change_rows(change, rows, err) < 0))
		return -1;
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (change_entry(change, read_item(change, json_array_get(entries, i)), err) < 0)
			return -1;
	if (transaction_end(transaction, &id, err) < 0)
		return -1;
	return json_merge(change->reply,
			  json_pack("{s:s, s:s, s:s?, s:O?, s:o?}", "list", change->list.settings.name, "action",
				    action_name(change->list.settings.action), "expires",
				    change->model.expires ? format_moment(change->model.expires).text : NULL, "for",
				    json_object_get(change->request->parameters, "for"), "change",
				    id ? json_integer((json_int_t)id) : NULL),
			  err);
}

static int run_change(struct request *request, struct error *err)
{
	struct change change = { request, request_author(request), request->reply, .results = json_array() };

	if (json_object_set_new(request->reply, "entries", change.results) < 0)
		return error_no_memory(err);

	/* The others of a group would not see the list's new settings. */
	int result =
		(chooses_settings(request) ? transaction_alone : transaction_together)(request, plan, &change, err);

	buf_free(&change.rule);
	if (result == 0 && !request_flag(request, "dry_run"))
		effects_note(request, change.model.verb, change.results);
	return result;
}

static const struct parameter item[] = { { "entry", TYPE_TEXT, .required = true }, { "for" }, { "do" }, { 0 } };

/* `section` is section.h's. With `brief`, the reply has only the entries that may surprise. */
static const struct parameter parameters[] = {
	{ "list", TYPE_LIST, .required = true },
	{ "entry" },
	{ "for", TYPE_SCOPE },
	{ "reason", TYPE_REASON },
	{ "expires", TYPE_EXPIRY },
	{ "allow_wide", TYPE_FLAG },
	{ "dry_run", TYPE_FLAG },
	{ "entries", TYPE_ITEMS, .needs = RIGHT_OWNER, .items = item },
	{ "rows", .needs = RIGHT_OWNER },
	{ "brief", TYPE_FLAG, .needs = RIGHT_OWNER },
	{ "do", .needs = RIGHT_ADMIN },
	{ "author", .needs = RIGHT_OWNER },
	{ "create", TYPE_FLAG, .needs = RIGHT_OWNER },
	{ "action", .needs = RIGHT_OWNER },
	{ "check", .needs = RIGHT_OWNER },
	{ "section", TYPE_OBJECT, .needs = RIGHT_OWNER },
	{ 0 },
};

const struct request_type add_request = {
	"add", RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, parameters, run_change,
};

const struct request_type remove_request = {
	"remove", RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, parameters, run_change,
};

const struct request_type except_request = {
	"except", RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, parameters, run_change,
};

const struct request_type forget_request = {
	"forget", RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, parameters, run_change,
};
