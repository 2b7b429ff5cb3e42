/* A list's entries: first those for the whole site, then those for a scope. */
#include "base/units.h"
#include "base/words.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/state/lists/contents.h"
#include "blocklist/state/lists/hits.h"

/* A place is one of these, and then an entry or a listing's row key. */
enum { PLACE_SITE = 's', PLACE_SCOPE = 'r' };

struct showing {
	struct page page;
	const struct list *list;
	struct snapshot *snapshot;
	struct buf search, place, entry;
	struct entry spelt; /* the search as an entry, if it is one */
	uint64_t unused_since; /* 0 if it does not matter */
};

static void showing_free(struct showing *showing)
{
	page_free(&showing->page);
	snapshot_release(&showing->snapshot);
	buf_free(&showing->search);
	buf_free(&showing->place);
	buf_free(&showing->entry);
}

static void set_lower(struct buf *out, struct slice text)
{
	buf_clear(out);
	buf_append_slice(out, text);
	for (size_t i = 0; i < out->len; i++)
		out->data[i] = ascii_lower(out->data[i]);
}

static bool is_sought(struct showing *showing, struct slice entry)
{
	if (!showing->search.len ||
	    (showing->spelt.len && memmem(entry.data, entry.len, showing->spelt.text, showing->spelt.len)))
		return true;
	set_lower(&showing->entry, entry);
	return memmem(buf_slice(&showing->entry).data, showing->entry.len, showing->search.data, showing->search.len);
}

static json_t *describe(const struct list *list, const struct list_item *item, struct hit_count hits)
{
	static const char *const states[] = { [KEY_ABSENT] = "removed",
					      [KEY_LISTED] = "listed",
					      [KEY_EXCEPTED] = "excepted",
					      [KEY_DELETED] = "removed" };
	const struct listing none = { 0 }, *listing = item->listing ? item->listing : &none;

	return json_pack("{ss so ss sb so so so so sI so so}", "list", list->settings.name, "entry",
			 json_text(item->said.entry), "state", states[item->said.state], "by_hand",
			 item->listing != NULL, "for", json_text_or_null(listing->scope), "reason",
			 json_text_or_null(listing->reason), "author", json_text_or_null(listing->author), "expires",
			 json_moment(listing->expires), "hits", (json_int_t)hits.count, "last_hit",
			 json_moment(hits.last), "do", json_text_or_null(item->said.rule));
}

static int show_item(void *context, const struct list_item *item, struct error *err)
{
	struct showing *showing = context;
	struct slice scope = item->listing ? item->listing->scope : slice_of("");
	bool wanted = page_wants(&showing->page, scope) && is_sought(showing, item->said.entry);
	struct hit_count hits = { 0 };

	if (wanted &&
	    hits_get(showing->snapshot, showing->list->settings.name, scope, item->said.entry, &hits, err) < 0)
		return -1;
	wanted &= !showing->unused_since || hits.last < showing->unused_since;
	buf_clear(&showing->place);
	buf_append_char(&showing->place, scope.len ? PLACE_SCOPE : PLACE_SITE);
	if (scope.len)
		listing_row(&showing->place, item->listing);
	else
		buf_append_slice(&showing->place, item->said.entry);
	if (buf_check(&showing->place, err) < 0 || buf_check(&showing->entry, err) < 0)
		return -1;

	int more = page_reach(&showing->page, buf_slice(&showing->place), wanted, err);

	return more > 0 && wanted && request_give(showing->page.request, describe(showing->list, item, hits), err) < 0
		       ? -1
		       : more;
}

static int read_request(struct showing *showing, const struct request *request, struct error *err)
{
	struct slice search = trim_blanks(request_text(request, "search"));

	showing->list = view_require(request->view, request_string(request, "list"), err);
	if (!showing->list || page_open(&showing->page, request, err) < 0)
		return -1;
	if (json_object_get(request->parameters, "unused"))
		showing->unused_since = larger(request_number(request, "unused"), 1);
	/* So that an international domain, or an address as a person writes it, finds its entry. */
	if (entry_parse(search, &showing->spelt) || !(showing->spelt.kind & (ENTRY_ADDRESS | ENTRY_DOMAIN)) ||
	    has_char(search, '*') || search.data[search.len - 1] == '.')
		showing->spelt.len = 0;
	set_lower(&showing->search, search);
	return buf_check(&showing->search, err) < 0 ? -1 : snapshot_take(request->view->store, &showing->snapshot, err);
}

static int run_show(struct request *request, struct error *err)
{
	AUTO(showing_free) struct showing showing = { 0 };
	const struct page *page = &showing.page;

	if (list_is_built_in(request_text(request, "list")) &&
	    !view_find(request->view, request_string(request, "list")))
		return 0;
	if (read_request(&showing, request, err) < 0)
		return -1;

	struct slice from = page->from.len ? slice_skip(buf_slice(&page->from), 1) : slice_of("");
	struct slice scope = page->scope;
	int part = page->from.len ? page->from.data[0] : PLACE_SITE, more = 1;

	if (part != PLACE_SITE && part != PLACE_SCOPE)
		return error_code(err, EINVAL, "the cursor is not one that a page of entries gave");
	if (part == PLACE_SITE && !scope.len)
		more = list_items_each(request->view, showing.list, from, request_flag(request, "by_hand"), show_item,
				       &showing, err);
	if (more > 0)
		more = list_scoped_items_each(request->view, showing.list, scope,
					      part == PLACE_SCOPE ? from : slice_of(""), show_item, &showing, err);
	return more < 0 ? -1 : page->any;
}

/* With `for`, no feed and no listing for the whole site is shown. */
const struct request_type show_request = {
	"show",
	RIGHT_READ,
	COST_SCAN,
	RESULT_PAGES,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "search" },
		   { "by_hand", TYPE_FLAG, .needs = RIGHT_OWNER }, { "unused", TYPE_MOMENT, .needs = RIGHT_OWNER },
		   PAGE_PARAMETERS),
	run_show,
};
