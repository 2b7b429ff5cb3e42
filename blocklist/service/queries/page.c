#include "blocklist/service/queries/page.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/scope.h"

/* A client that can ask for the next page gets each in a short time, however few rows it wants. */
#define PAGE_EFFORT 50000

static int read_cursor(struct page *page, struct slice hex, struct error *err)
{
	if (hex.len && (hex.len % 2 || !consists_of(hex, "0123456789abcdef")))
		return error_code(err, EINVAL, "the cursor is not one that a page gave");
	for (size_t i = 0; i < hex.len; i += 2)
		buf_append_char(&page->from, (char)strtol((char[]){ hex.data[i], hex.data[i + 1], '\0' }, NULL, 16));
	return buf_check(&page->from, err);
}

static int read_search(struct page *page, struct slice search, struct error *err)
{
	/* So that an address as a person writes it finds its entry. */
	if (entry_parse(search, &page->spelt) || !(page->spelt.kind & (ENTRY_ADDRESS | ENTRY_DOMAIN)) ||
	    has_char(search, '*') || search.data[search.len - 1] == '.')
		page->spelt.len = 0;
	append_lower_case(&page->search, search);
	return buf_check(&page->search, err);
}

int page_open(struct page *page, const struct request *request, struct error *err)
{
	*page = (struct page){ request, request_number_or(request, "limit", UINT64_MAX),
			       request->next ? PAGE_EFFORT : UINT64_MAX, .scope = request_text(request, "for") };
	if (read_search(page, trim_blanks(request_text(request, "search")), err) < 0)
		return -1;
	return read_cursor(page, slice_of(request_string(request, "cursor")), err);
}

void page_free(struct page *page)
{
	buf_free(&page->from);
	buf_free(&page->search);
	buf_free(&page->scratch);
}

bool page_wants(const struct page *page, struct slice scope)
{
	return !page->scope.len || (scope.len && scope_covers(page->scope, scope));
}

int page_finds(struct page *page, struct slice entry, struct error *err)
{
	struct buf *text = &page->scratch;

	if (!page->search.len || (page->spelt.len && memmem(entry.data, entry.len, page->spelt.text, page->spelt.len)))
		return 1;
	buf_clear(text);
	append_lower_case(text, entry);
	buf_append_char(text, '\n');
	entry_append_unicode(text, entry);
	return buf_check(text, err) < 0 ? -1
					: memmem(text->data, text->len, page->search.data, page->search.len) != NULL;
}

int page_reach(struct page *page, struct slice place, bool wanted, struct error *err)
{
	struct buf *next = page->request->next;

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
