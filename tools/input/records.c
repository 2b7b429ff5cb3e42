#include "tools/input/records.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/units.h"
#include "base/words.h"
#include "tools/input/csv.h"
#include "tools/input/stream/scratch.h"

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

static void unify_line_ends(struct records *records, struct buf *text, size_t start)
{
	char *to = text->data + start, *from = to, *end = text->data + text->len;

	while (from < end) {
		from += records->after_cr && *from == '\n';
		size_t len = before_first(slice_make(from, end - from), '\r').len;

		if (to != from)
			memmove(to, from, len);
		to += len;
		from += len;
		if ((records->after_cr = from < end)) {
			*to++ = '\n';
			from++;
		}
	}
	text->len = to - text->data;
}

/* Two ASCII characters in a row, in the first line or at its end, each with a NUL beside it. */
static bool is_unmarked_utf16(struct slice start)
{
	size_t end = before_first(start, '\n').len + 2;

	for (size_t i = 0; i < end && i + 2 < start.len; i++)
		if (!start.data[i] && start.data[i + 1] && !start.data[i + 2])
			return true;
	return false;
}

static int look_at_start(struct records *records, struct slice start, struct error *err)
{
	const char *marked = records->reading == READ_ANYTHING ? NULL : decode_marked(start);

	records->begun = true;
	if (marked && records->reading == READ_BYTES)
		return error_set(err, "%s is in %.6s; convert it with `iconv -f %s -t UTF-8`", records->name, marked,
				 marked);
	if (!marked && !records->encoding && records->reading != READ_ANYTHING && is_unmarked_utf16(start))
		return error_set(err,
				 "%s: it has NUL bytes, as UTF-16 without a byte-order mark has; if it is that, %s",
				 records->name,
				 records->reading == READ_BYTES ? "convert it with iconv"
								: "give --encoding UTF-16LE or UTF-16BE");
	if (records->encoding && decode_check_name(records->encoding, err) < 0)
		return -1;
	records->decoding.encoding = marked ? marked : records->encoding;
	if (records->encoding && (without_byte_order_mark(start).len < start.len ||
				  (records->read == input_read && input_is_spreadsheet(records->context))))
		records->decoding.encoding = "UTF-8";
	if (records->reading == READ_RECORDS && !marked)
		records->reading = READ_BYTES;
	if (records->reading == READ_LINES && (marked || before_first(start, '\r').len + 1 < start.len) &&
	    (marked || !has_char(start, '\n')))
		records->reading = READ_TEXT;
	return 0;
}

int records_fill(struct records *records, struct buf *text, struct error *err)
{
	size_t start = text->len, size = larger(records->least, READ_SIZE);
	struct slice fresh;

	if (!buf_reserve(text, size))
		return error_code(err, ENOMEM, "%s: out of memory for a record of over %s", records->name,
				  format_size(start).text);
	do {
		ssize_t got = records->ended ? 0
					     : records->read(records->context, text->data + text->len,
							     start + size - text->len, err);

		if (got < 0)
			return -1;
		text->len += (size_t)got;
		records->ended = !got;
		fresh = slice_skip(buf_slice(text), start);
	} while (!records->ended &&
		 (fresh.len < records->least || (!records->begun && fresh.len < 8 && !has_char(fresh, '\n'))));
	if (!records->begun && look_at_start(records, fresh, err) < 0)
		return -1;
	if (records->reading >= READ_RECORDS && decode(&records->decoding, text, start, records->ended, err) < 0)
		return error_wrap(err, "%s", records->name);
	if (records->reading == READ_TEXT)
		unify_line_ends(records, text, start);
	return 0;
}

static int check_lines(const struct records *records, struct slice text, struct error *err)
{
	struct slice line;

	for (uint64_t number = records->lines + 1; records->line_max && text.len > records->line_max; number++)
		if (take_line(&text, &line) && line.len > records->line_max)
			return error_set(err,
					 "%s:%ju: the line is longer than %s, the limit; put one entry on each line",
					 records->name, (uintmax_t)number, format_size(records->line_max).text);
	return 0;
}

int records_next(struct records *records, struct buf *chunk, struct error *err)
{
	struct search search = { 0 };

	buf_clear(chunk);
	buf_append_slice(chunk, buf_slice(&records->rest));
	for (;;) {
		if (buf_check(chunk, err) < 0 || check_lines(records, buf_slice(chunk), err) < 0)
			return -1;
		find_cut(&search, buf_slice(chunk), records->separator);
		if (search.cut || records->ended)
			break;
		if (records_fill(records, chunk, err) < 0)
			return -1;
	}
	buf_clear(&records->rest);
	if (search.cut && !records->ended) {
		buf_append_slice(&records->rest, slice_skip(buf_slice(chunk), search.cut));
		chunk->len = search.cut;
	}
	records->lines += records->line_max ? count_lines(buf_slice(chunk)) : 0;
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

static int keep_copy(struct records *records, struct error *err)
{
	char block[64 * KIB];
	int from = records->fd, copy = scratch_file_open(err);
	ssize_t got;

	if (copy < 0)
		return -1;
	records->fd = copy;
	records->start = 0;
	while ((got = io_read(from, block, sizeof(block), err)) > 0 &&
	       io_write(records->fd, slice_make(block, (size_t)got), err) == 0)
		;
	close(from);
	if (got > 0)
		return error_hint(err, "it is read twice, so it is copied first: set TMPDIR to a folder with room");
	return (int)got;
}

int records_open(struct records *records, const char *path, bool again, struct error *err)
{
	struct stat status;

	*records = (struct records){ strcmp(path, "-") == 0 ? "standard input" : path, .start = -1 };
	if (!(records->has_fd = (records->fd = io_open_input(path, err)) >= 0))
		return -1;
	if (again && fstat(records->fd, &status) == 0 && S_ISREG(status.st_mode))
		records->start = lseek(records->fd, 0, SEEK_CUR);
	return again && records->start < 0 && keep_copy(records, err) < 0 ? error_wrap(err, "%s", records->name) : 0;
}

static void end_reading(struct records *records)
{
	decoding_free(&records->decoding);
	input_close(&records->input);
	buf_free(&records->rest);
}

int records_begin(struct records *records, enum reading reading, struct error *err)
{
	int fd;

	end_reading(records);
	*records = (struct records){ records->name,  input_read,  NULL,           reading,
				     .has_fd = true, records->fd, records->start, records->encoding };
	if ((records->start >= 0 && lseek(records->fd, records->start, SEEK_SET) < 0) ||
	    (fd = fcntl(records->fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_sys(err, errno, "cannot read %s", records->name);
	if (input_open(fd, records->name, &records->input, err) < 0)
		return -1;
	records->context = records->input;
	return 0;
}

void records_free(struct records *records)
{
	end_reading(records);
	if (records->has_fd)
		close(records->fd);
	records->has_fd = false;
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
