/* A list's entries: first those for the whole site, then those for a scope. */
#include "base/units.h"
#include "base/words.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/rule.h"
#include "blocklist/service/operations/effects.h"
#include "blocklist/service/queries/hits.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/state/changes/record.h"
#include "blocklist/state/lists/contents.h"

/* A place is one of these, and then an entry or a listing's row key. Among several lists, a name and a NUL go first. */
enum { PLACE_SITE = 's', PLACE_SCOPE = 'r' };

struct showing {
	struct page page;
	bool only_allowed; /* of every list */
	const struct list *list;
	struct snapshot *snapshot;
	struct judge *judge; /* only for a page, whose rows are few */
	struct buf place;
	uint64_t unused_since; /* 0 if it does not matter */
	json_t *other_hits; /* with that, the other hosts' */
};

static const char *const states[] = {
	[KEY_ABSENT] = "removed", [KEY_LISTED] = "listed", [KEY_EXCEPTED] = "excepted", [KEY_DELETED] = "removed"
};

static void showing_free(struct showing *showing)
{
	page_free(&showing->page);
	snapshot_release(&showing->snapshot);
	judge_destroy(&showing->judge);
	buf_free(&showing->place);
	json_decref(showing->other_hits);
}

static enum action action_of(const struct list *list, const struct list_item *item)
{
	struct rule rule;

	if (item->said.state != KEY_LISTED)
		return ACTION_ACCEPT;
	if (list->settings.action != ACTION_MAP)
		return list->settings.action;
	return item->said.rule.len && !rule_parse(item->said.rule, &rule) ? rule.action : ACTION_REJECT;
}

static json_t *describe(const struct showing *showing, const struct list_item *item, struct hit_count hits)
{
	const struct request *request = showing->page.request;
	const struct list *list = showing->list;
	const struct listing none = { 0 }, *listing = item->listing ? item->listing : &none;
	bool is_own = caller_has_list(&request->caller, slice_of(list->settings.name));
	const struct listing *told =
		is_own || author_is(listing->author, slice_of(request->caller.name)) ? listing : &none;
	AUTO(buf_free) struct buf unicode = { 0 };

	entry_append_unicode(&unicode, item->said.entry);

	json_t *row = json_pack(
		"{ss so ss sb so so so so sI so so so ss sb sb}", "list", list->settings.name, "entry",
		json_text(item->said.entry), "state", states[item->said.state], "by_hand", item->listing != NULL, "for",
		json_text_or_null(listing->scope), "reason", json_text_or_null(told->reason), "author",
		json_text_or_null(told->author), "expires", json_moment(listing->expires), "hits",
		(json_int_t)hits.count, "last_hit", json_moment(hits.last), "do",
		json_text_or_null(is_own ? item->said.rule : slice_of("")), "unicode",
		json_text_or_null(buf_slice(&unicode)), "action", action_name(action_of(list, item)), "shadow",
		request->view->config->shadow || list_in_shadow(list, env_now(request->view->env)), "changeable",
		is_own && request->caller.rights & RIGHT_WRITE);

	if (row && item->listing && showing->judge)
		effects_note_overruled(request->view, list, listing, showing->judge, row);
	return row;
}

static bool has_wanted_state(const struct showing *showing, const struct list_item *item)
{
	const char *state = request_string(showing->page.request, "state");

	if (showing->only_allowed)
		return item->said.state == (list_allows(showing->list) ? KEY_LISTED : KEY_EXCEPTED);
	return !state || strcmp(state, states[item->said.state]) == 0;
}

static int show_item(void *context, const struct list_item *item, struct error *err)
{
	struct showing *showing = context;
	const char *name = showing->list->settings.name;
	struct slice scope = item->listing ? item->listing->scope : slice_of("");
	int wanted = page_wants(&showing->page, scope) && has_wanted_state(showing, item)
			     ? page_finds(&showing->page, item->said.entry, err)
			     : 0;
	struct hit_count hits = { 0 };

	if (wanted < 0 || (wanted && hits_get(showing->snapshot, name, scope, item->said.entry, &hits, err) < 0))
		return -1;
	other_hits_add(showing->other_hits, scope, item->said.entry, &hits);
	wanted &= !showing->unused_since || hits.last < showing->unused_since;
	buf_clear(&showing->place);
	if (showing->only_allowed)
		buf_append(&showing->place, name, strlen(name) + 1);
	buf_append_char(&showing->place, scope.len ? PLACE_SCOPE : PLACE_SITE);
	if (scope.len)
		listing_row(&showing->place, item->listing);
	else
		buf_append_slice(&showing->place, item->said.entry);
	if (buf_check(&showing->place, err) < 0)
		return -1;

	int more = page_reach(&showing->page, buf_slice(&showing->place), wanted, err);

	return more > 0 && wanted && request_give(showing->page.request, describe(showing, item, hits), err) < 0 ? -1
														 : more;
}

static int start_showing(struct showing *showing, const struct request *request, struct error *err)
{
	if (json_object_get(request->parameters, "unused"))
		showing->unused_since = larger(request_number(request, "unused"), 1);
	if (showing->unused_since && other_hits_fetch(request, &showing->other_hits, err) < 0)
		return -1;
	if (request_string(request, "state") && !is_one_of(request_text(request, "state"), "listed excepted removed"))
		return error_code(err, EINVAL, "'state' must be listed, excepted or removed");
	return page_open(&showing->page, request, err) < 0 || (request->next && judge_create(&showing->judge, err) < 0)
		       ? -1
		       : snapshot_take(request->view->store, &showing->snapshot, err);
}

static int show_list(struct showing *showing, struct slice place, bool only_by_hand, struct error *err)
{
	const struct view *view = showing->page.request->view;
	struct slice from = slice_skip(place, place.len > 0), scope = showing->page.scope;
	int part = place.len ? place.data[0] : PLACE_SITE, more = 1;

	if (part != PLACE_SITE && part != PLACE_SCOPE)
		return error_code(err, EINVAL, "the cursor is not one that a page of entries gave");
	if (part == PLACE_SITE && !scope.len)
		more = list_items_each(view, showing->list, from, only_by_hand, show_item, showing, err);
	return more <= 0 ? more
			 : list_scoped_items_each(view, showing->list, scope, part == PLACE_SCOPE ? from : slice_of(""),
						  show_item, showing, err);
}

static int run_show(struct request *request, struct error *err)
{
	AUTO(showing_free) struct showing showing = { 0 };
	const char *name = request_string(request, "list");

	if (!(showing.list = view_find(request->view, name)))
		return view_check_name(request->view, name, err);
	if (start_showing(&showing, request, err) < 0 ||
	    show_list(&showing, buf_slice(&showing.page.from), request_flag(request, "by_hand"), err) < 0)
		return -1;
	return showing.page.any;
}

static int run_allowed(struct request *request, struct error *err)
{
	AUTO(showing_free) struct showing showing = { .only_allowed = true };
	const struct view *view = request->view;

	if (start_showing(&showing, request, err) < 0)
		return -1;

	struct slice cursor = buf_slice(&showing.page.from), first = before_first(cursor, '\0');
	struct slice place = slice_skip(cursor, smaller(first.len + 1, cursor.len));

	for (showing.list = view->lists; showing.list < view->lists + view->list_count; showing.list++) {
		int order = slice_compare(slice_of(showing.list->settings.name), first);

		if (order >= 0 && !role_is(showing.list->settings.roles, TRAIT_RECIPIENT) &&
		    show_list(&showing, order ? slice_of("") : place, true, err) < 0)
			return -1;
		if (request->next && request->next->len)
			break;
	}
	return showing.page.any;
}

/* Whoever was let through by hand: the entries of allow lists, and the exceptions in the others. */
const struct request_type allowed_request = {
	"allowed", RIGHT_READ, COST_SCAN, RESULT_PAGES, PARAMETERS({ "search" }, PAGE_PARAMETERS), run_allowed,
};

/* With `for`, no feed and no listing for the whole site is shown. */
const struct request_type show_request = {
	"show",
	RIGHT_READ,
	COST_SCAN,
	RESULT_PAGES,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "search" }, { "state" }, { "by_hand", TYPE_FLAG },
		   { "unused", TYPE_MOMENT, .needs = RIGHT_OWNER }, PAGE_PARAMETERS),
	run_show,
};
