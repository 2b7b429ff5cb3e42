/* A list's entries: first those for the whole site, then those for a scope. */
#include "base/units.h"
#include "base/words.h"
#include "blocklist/lists/contents.h"
#include "blocklist/lists/hits.h"
#include "blocklist/queries/page.h"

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

static json_t *moment_or_null(uint64_t moment)
{
	return moment ? json_string(format_moment(moment).text) : json_null();
}

static json_t *describe(const struct list *list, const struct list_item *item, struct hit_count hits)
{
	static const char *const states[] = { [MARK_ABSENT] = "removed",
					      [MARK_LISTED] = "listed",
					      [MARK_EXCEPTED] = "excepted",
					      [MARK_DELETED] = "removed" };
	const struct listing none = { 0 }, *listing = item->listing ? item->listing : &none;

	return json_pack("{ss so ss sb so so so so sI so so}", "list", list->settings.name, "entry",
			 json_text(item->said.entry), "state", states[item->said.mark], "by_hand",
			 item->listing != NULL, "for", json_text_or_null(listing->scope), "reason",
			 json_text_or_null(listing->reason), "author", json_text_or_null(listing->author), "expires",
			 moment_or_null(listing->expires), "hits", (json_int_t)hits.count, "last_hit",
			 moment_or_null(hits.last), "do", json_text_or_null(item->said.rule));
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

	return more > 0 && wanted && query_give(showing->page.query, describe(showing->list, item, hits), err) < 0
		       ? -1
		       : more;
}

static int read_request(struct showing *showing, const struct query *query, struct error *err)
{
	const char *unused = query_text(query, "unused");
	struct slice search = trim_blanks(slice_of(query_text(query, "search"))),
		     name = json_get_text(query->request, "query");

	showing->list = view_require(query->view, name.data, err);
	if (!showing->list || page_open(&showing->page, query, err) < 0)
		return -1;
	if (unused && parse_moment(unused, env_now(query->view->env), &showing->unused_since, err) < 0)
		return error_code(err, EINVAL, "--unused: %s", err->text);
	showing->unused_since += unused && !showing->unused_since;
	/* So that an international domain, or an address as a person writes it, finds its entry. */
	if (entry_parse(search, &showing->spelt) || !(showing->spelt.kind & (ENTRY_ADDRESS | ENTRY_DOMAIN)) ||
	    has_char(search, '*') || search.data[search.len - 1] == '.')
		showing->spelt.len = 0;
	set_lower(&showing->search, search);
	return buf_check(&showing->search, err) < 0 ? -1 : snapshot_take(query->view->store, &showing->snapshot, err);
}

int query_show(const struct query *query, struct error *err)
{
	AUTO(showing_free) struct showing showing = { 0 };
	const struct page *page = &showing.page;

	if (read_request(&showing, query, err) < 0)
		return -1;

	struct slice from = page->from.len ? slice_skip(buf_slice(&page->from), 1) : slice_of("");
	struct slice scope = entry_slice(page->scope.len ? &page->scope : &page->within);
	int part = page->from.len ? page->from.data[0] : PLACE_SITE, more = 1;

	if (part != PLACE_SITE && part != PLACE_SCOPE)
		return error_code(err, EINVAL, "the cursor is not one that a page of entries gave");
	/* A cursor spells a row that was read, so none outside `within` is. */
	if (page->within.len && !page_wants(page, scope))
		scope = entry_slice(&page->within);
	if (part == PLACE_SITE && !scope.len)
		more = list_items_each(query->view, showing.list, from, json_object_get(query->request, "by-hand"),
				       show_item, &showing, err);
	if (more > 0)
		more = list_scoped_items_each(query->view, showing.list, scope,
					      part == PLACE_SCOPE ? from : slice_of(""), show_item, &showing, err);
	return more < 0 ? -1 : page->any;
}
