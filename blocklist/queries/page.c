#include "blocklist/queries/page.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "blocklist/address/scope.h"

/* A client that can ask for the next page gets each in a short time, however few rows it wants. */
#define PAGE_EFFORT 50000

int query_count(const struct query *query, const char *key, uint64_t *count, struct error *err)
{
	const char *text = query_text(query, key);

	return text && parse_count(text, count, err) < 0 ? error_code(err, EINVAL, "--%s: %s", key, err->text) : 0;
}

static int read_cursor(struct page *page, struct slice hex, struct error *err)
{
	if (hex.len && (hex.len % 2 || !consists_of(hex, "0123456789abcdef")))
		return error_code(err, EINVAL, "the cursor is not one that a page gave");
	for (size_t i = 0; i < hex.len; i += 2)
		buf_append_char(&page->from, (char)strtol((char[]){ hex.data[i], hex.data[i + 1], '\0' }, NULL, 16));
	return buf_check(&page->from, err);
}

static int read_scope(const struct query *query, const char *key, struct entry *scope, struct error *err)
{
	const char *text = query_text(query, key);

	return text ? scope_parse(slice_of(text), scope, err) : 0;
}

int page_open(struct page *page, const struct query *query, struct error *err)
{
	*page = (struct page){ query, UINT64_MAX, query->next ? PAGE_EFFORT : UINT64_MAX };
	if (query_count(query, "limit", &page->rows_left, err) < 0 || read_scope(query, "for", &page->scope, err) < 0 ||
	    read_scope(query, "within", &page->within, err) < 0)
		return -1;
	return read_cursor(page, slice_of(query_text(query, "cursor")), err);
}

void page_free(struct page *page)
{
	buf_free(&page->from);
}

bool page_wants(const struct page *page, struct slice scope)
{
	return (!page->scope.len || (scope.len && scope_covers(entry_slice(&page->scope), scope))) &&
	       (!page->within.len || (scope.len && scope_covers(entry_slice(&page->within), scope)));
}

int page_reach(struct page *page, struct slice place, bool wanted, struct error *err)
{
	struct buf *next = page->query->next;

	if (!page->rows_left && !next)
		return 0;
	if (next && ((wanted && !page->rows_left) || !page->effort)) {
		text_hex(next, place);
		return buf_check(next, err);
	}
	page->effort--;
	page->rows_left -= wanted;
	page->any |= wanted;
	return 1;
}
