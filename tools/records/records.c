#include "tools/records/records.h"

#include "base/units.h"
#include "tools/feed/csv.h"

/* A chunk and what is made of it stay in a core's own cache. */
#define READ_SIZE (128 * KIB)

/* How far the search for a chunk's end has come, so that no byte is searched twice. */
struct search {
	size_t searched, line_start, cut;
	bool in_quotes;
};

static void find_cut(struct search *search, struct slice text, char separator)
{
	const char *end;

	if (!separator) {
		end = memrchr(text.data + search->searched, '\n', text.len - search->searched);
		search->cut = end ? (size_t)(end + 1 - text.data) : 0;
	}
	while (separator && (end = memchr(text.data + search->searched, '\n', text.len - search->searched))) {
		const char *line = text.data + search->line_start;

		search->in_quotes = csv_line_ends_open(slice_make(line, end - line), separator, search->in_quotes);
		search->searched = search->line_start = (size_t)(end + 1 - text.data);
		if (!search->in_quotes)
			search->cut = search->line_start;
	}
	search->searched = text.len;
}

int records_next(struct records *records, struct buf *chunk, struct error *err)
{
	struct search search = { 0 };

	buf_clear(chunk);
	buf_append_slice(chunk, buf_slice(&records->rest));
	for (;;) {
		char *room = buf_reserve(chunk, READ_SIZE);

		if (!room)
			return error_code(err, ENOMEM, "%s: out of memory for a record of over %s", records->name,
					  format_size(chunk->len).text);
		find_cut(&search, buf_slice(chunk), records->separator);
		if (search.cut || records->ended)
			break;

		ssize_t got = records->read(records->context, room, READ_SIZE, err);

		if (got < 0)
			return -1;
		chunk->len += (size_t)got;
		records->ended = !got;
	}
	buf_clear(&records->rest);
	if (search.cut) {
		buf_append_slice(&records->rest, slice_skip(buf_slice(chunk), search.cut));
		chunk->len = search.cut;
	}
	return buf_check(&records->rest, err) < 0 ? -1 : chunk->len > 0;
}

int records_unread(struct records *records, struct slice text, struct error *err)
{
	struct buf rest = { 0 };

	buf_append_slice(&rest, text);
	buf_append_slice(&rest, buf_slice(&records->rest));
	buf_free(&records->rest);
	records->rest = rest;
	return buf_check(&rest, err);
}

void records_free(struct records *records)
{
	buf_free(&records->rest);
}

struct slice take_record(struct slice *chunk, char separator, uint64_t *lines)
{
	const char *start = chunk->data;
	bool in_quotes = false;

	do {
		const char *end = memchr(chunk->data, '\n', chunk->len);
		size_t len = end ? (size_t)(end - chunk->data) : chunk->len;

		in_quotes = separator && csv_line_ends_open(slice_make(chunk->data, len), separator, in_quotes);
		*chunk = slice_skip(*chunk, len + (end != NULL));
		(*lines)++;
	} while (in_quotes && chunk->len);
	return slice_make(start, (size_t)(chunk->data - start));
}
