#include "tools/input/csv.h"

#include <stdlib.h>

#include "base/lanes.h"
#include "base/words.h"

/* So many bytes are searched at once, with a bit for each. */
#define WINDOW 64

/* The length of the padding before a field's opening quote, or SIZE_MAX if the field is not quoted. */
static inline size_t opening_quote(struct slice text, char separator)
{
	if (text.len && (int8_t)text.data[0] > '"')
		return SIZE_MAX;
	for (size_t at = 0, blank; at < text.len && text.data[at] != separator; at += blank) {
		if (text.data[at] == '"')
			return at;
		if (!(blank = blank_length(slice_skip(text, at))))
			break;
	}
	return SIZE_MAX;
}

/* Moves from inside quotes to just past the closing one, appending what is between to `out` if there is one. */
static bool pass_quoted(struct slice *rest, struct buf *out)
{
	for (;;) {
		const char *quote = memchr(rest->data, '"', rest->len);
		size_t len = quote ? (size_t)(quote - rest->data) : rest->len;
		bool doubled = len + 1 < rest->len && rest->data[len + 1] == '"';

		if (out)
			buf_append(out, rest->data, len + doubled);
		*rest = slice_skip(*rest, len + (quote != NULL) + doubled);
		if (!doubled)
			return quote;
	}
}

/* False if no separator follows the field. */
static inline bool pass_unquoted(struct slice *rest, char separator, struct slice *field_r)
{
	*field_r = before_first(*rest, separator);
	bool more = field_r->len < rest->len;

	*rest = slice_skip(*rest, field_r->len + more);
	return more;
}

bool csv_line_ends_open(struct slice line, char separator, bool open)
{
	struct slice field;

	if (!memchr(line.data, '"', line.len))
		return open;
	do {
		size_t padding = open ? SIZE_MAX : opening_quote(line, separator);

		if (padding != SIZE_MAX)
			line = slice_skip(line, padding + 1);
		if ((open || padding != SIZE_MAX) && !pass_quoted(&line, NULL))
			return true;
		open = false;
	} while (pass_unquoted(&line, separator, &field));
	return false;
}

bool csv_line_closes_badly(struct slice line, char separator)
{
	struct slice tail;

	pass_quoted(&line, NULL);
	pass_unquoted(&line, separator, &tail);
	return trim_blanks(tail).len;
}

static bool take_field(struct slice *rest, char separator, struct csv_record *record, struct slice *field_r)
{
	struct buf *unquoted = &record->unquoted;
	size_t padding = opening_quote(*rest, separator), start = unquoted->len;
	struct slice tail;

	if (padding == SIZE_MAX)
		return pass_unquoted(rest, separator, field_r);
	*rest = slice_skip(*rest, padding + 1);
	record->ends_open = !pass_quoted(rest, unquoted);
	bool more = pass_unquoted(rest, separator, &tail);

	buf_append_slice(unquoted, tail);
	*field_r = slice_skip(buf_slice(unquoted), start);
	return more;
}

/* Takes the quotes off a field that has one at each end, and counts them. */
static inline struct slice strip_field(const char *start, const char *end, size_t *quotes)
{
	bool quoted = end - start > 1 && start[0] == '"' && end[-1] == '"';

	*quotes += 2 * quoted;
	return trim_blanks(slice_make(start + quoted, (size_t)(end - start) - 2 * quoted));
}

/* The fast twin of what follows. False if a quote is not one of a pair round a field, or the fields need more room. */
static bool split_simply(struct slice text, char separator, struct csv_record *record)
{
	struct slice *field = record->fields;
	const char *start = text.data;
	size_t at = 0, quotes = 0, stripped = 0;

	for (; at < text.len && (size_t)(field - record->fields) + WINDOW < record->capacity; at += WINDOW) {
		uint64_t marks = 0, ends = 0;

		/* The loads overlap at the end of the text, so that no branch depends on its length. */
#pragma GCC unroll 4
		for (size_t i = 0; i < WINDOW; i += sizeof(lanes)) {
			size_t from = smaller(at + i, text.len - sizeof(lanes)),
			       seen = smaller(at + i - from, sizeof(lanes));
			lanes bytes = lanes_load(text.data + from);

			marks |= (uint64_t)(lanes_places((lanes)(bytes == '"')) >> seen) << i;
			ends |= (uint64_t)(lanes_places((lanes)(bytes == (uint8_t)separator)) >> seen) << i;
		}
		for (; marks; marks &= marks - 1)
			quotes++;
		for (; ends; ends &= ends - 1) {
			const char *end = text.data + at + __builtin_ctzll(ends);

			*field++ = strip_field(start, end, &stripped);
			start = end + 1;
		}
	}
	if (at < text.len)
		return false;
	*field++ = strip_field(start, text.data + text.len, &stripped);
	record->count = quotes == stripped ? (size_t)(field - record->fields) : 0;
	return record->count;
}

int csv_split(struct slice text, char separator, struct csv_record *record, struct error *err)
{
	record->count = 0;
	record->ends_open = false;
	if (text.len >= sizeof(lanes) && record->capacity && split_simply(text, separator, record))
		return 0;
	buf_clear(&record->unquoted);
	/* Fields point into the buffer, so it must not move. */
	if (!buf_reserve(&record->unquoted, text.len))
		return error_no_memory(err);
	for (bool more = true; more;) {
		struct slice field;
		size_t room = record->count + WINDOW + 1;

		if (room > record->capacity &&
		    array_reserve(&record->fields, &record->capacity, room, sizeof(field), err) < 0)
			return -1;
		more = take_field(&text, separator, record, &field);
		record->fields[record->count++] = trim_blanks(field);
	}
	return 0;
}

void csv_record_free(struct csv_record *record)
{
	free(record->fields);
	buf_free(&record->unquoted);
	*record = (struct csv_record){ 0 };
}

char csv_guess_separator(struct slice line)
{
	char best = '\0';
	size_t most = 0;

	for (const char *separator = "\t;,|"; *separator; separator++) {
		size_t count = 0;
		bool quoted = false;

		for (size_t i = 0; i < line.len; i++) {
			quoted ^= line.data[i] == '"';
			count += !quoted && line.data[i] == *separator;
		}
		if (count > most) {
			most = count;
			best = *separator;
		}
	}
	return best;
}

char csv_declared_separator(struct slice text)
{
	struct slice line = slice_of("");

	take_line(&text, &line);
	line = slice_skip(line, blank_length(line));
	line = slice_skip(line, line.len && line.data[0] == '"');
	return line.len > 4 && slice_starts_with_word(line, "sep=") ? line.data[4] : '\0';
}

bool csv_find_column(const struct csv_record *header, const char *name, size_t *column_r)
{
	for (size_t i = 0; i < header->count; i++) {
		*column_r = i;
		if (same_name(header->fields[i], slice_of(name)))
			return true;
	}
	if (!is_number(slice_of(name)))
		return false;
	*column_r = strtoull(name, NULL, 10) - 1;
	return *column_r < header->count;
}
