#include "tools/input/field.h"

#include "base/words.h"
#include "tools/input/json_field.h"
#include "tools/input/xml_field.h"

#define HEADER_SHOWN 200

int field_format_parse(const char *name, enum field_format *format_r, struct error *err)
{
	static const char *const names[] = { [FIELD_XML] = "xml", [FIELD_JSON] = "json", [FIELD_CSV] = "csv" };

	*format_r = FIELD_GUESS;
	for (size_t i = FIELD_XML; name && i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			*format_r = (enum field_format)i;
	if (name && *format_r == FIELD_GUESS)
		return error_set(err, "--format: '%s' is not a format of records; give xml, json or csv", name);
	return 0;
}

/* Of a record that is trimmed and not empty. */
static enum field_format guess_format(struct slice record)
{
	if (record.data[0] == '<')
		return FIELD_XML;
	return record.data[0] == '{' || record.data[0] == '[' ? FIELD_JSON : FIELD_CSV;
}

/* Reads up to a record that is not blank, keeping all in `seen`. The record is empty if there is none. */
static int read_first(struct records *records, struct buf *seen, struct slice *record_r, uint64_t *lines_r,
		      struct error *err)
{
	AUTO(buf_free) struct buf chunk = { 0 };
	int more = 1;

	*record_r = slice_of("");
	*lines_r = 0;
	buf_clear(seen);
	while (!record_r->len && (more = records_next(records, &chunk, err)) > 0) {
		size_t start = seen->len;

		buf_append_slice(seen, buf_slice(&chunk));
		if ((more = buf_check(seen, err)) < 0)
			break;
		for (struct slice rest = slice_skip(buf_slice(seen), start); rest.len && !record_r->len;) {
			struct slice record = take_record(&rest, records->separator, lines_r);

			if (trim_blanks(record).len)
				*record_r = record;
		}
	}
	return more < 0 ? -1 : 0;
}

/* Leaves the record, in `seen`, to be read again. */
static int peek_first(struct records *records, struct buf *seen, struct slice *record_r, struct error *err)
{
	uint64_t lines;

	records->separator = '\0';
	if (read_first(records, seen, record_r, &lines, err) < 0)
		return -1;
	return records_unread(records, buf_slice(seen), err);
}

/* Moves the next row that is not blank to the end of the header, and splits it. The cells point into `seen`. */
static int take_row(struct field *field, struct records *records, struct buf *seen, struct csv_record *cells,
		    struct error *err)
{
	struct slice row;
	uint64_t lines;

	if (peek_first(records, seen, &row, err) < 0)
		return -1;
	if (!field->declared_separator)
		field->declared_separator = csv_declared_separator(without_newline(row));

	char separator = field->declared_separator ? field->declared_separator : csv_guess_separator(row);

	records->separator = field->separator = separator ? separator : ',';
	if (read_first(records, seen, &row, &lines, err) < 0)
		return -1;
	size_t end = row.len ? (size_t)(row.data + row.len - seen->data) : seen->len;

	buf_append(&field->header, seen->data, end);
	field->header_lines += lines;
	if (buf_check(&field->header, err) < 0 || records_unread(records, slice_skip(buf_slice(seen), end), err) < 0)
		return -1;
	return csv_split(without_newline(row), field->separator, cells, err);
}

static size_t count_filled(const struct csv_record *cells)
{
	size_t filled = 0;

	for (size_t i = 0; i < cells->count; i++)
		filled += cells->fields[i].len > 0;
	return filled;
}

static void blame_header(const struct field *field, const char *name, struct slice row, struct error *err)
{
	row = trim_blanks(row);
	row.len = row.len < HEADER_SHOWN ? row.len : HEADER_SHOWN;
	error_fill(err, ENOENT,
		   "%s:%ju: no column is named '%s' in the header '%.*s'; give --field one of those, "
		   "or --format if this is not CSV",
		   name, (uintmax_t)field->header_lines, field->name, SLICE_ARGS(row));
}

/*
 * Titles may stand above the header. So that a row of data does not pass for it, titles have fewer cells or, in a table
 * of addresses, no @.
 */
static int take_header(struct field *field, struct records *records, struct buf *seen, struct error *err)
{
	size_t widest = 0;

	for (size_t rows = 0, start = 0; rows <= TITLE_LINES_MAX; rows++, start = field->header.len) {
		if (take_row(field, records, seen, &field->columns, err) < 0)
			return -1;

		struct slice row = slice_skip(buf_slice(&field->header), start);

		if (rows && count_filled(&field->columns) <= widest)
			continue;
		widest = field->has_addresses                       ? 1
			 : csv_declared_separator(trim_blanks(row)) ? 0
								    : count_filled(&field->columns);
		if (csv_find_column(&field->columns, field->name, &field->column))
			return 0;
		blame_header(field, records->name, row, err);
		if (field->has_addresses && has_char(row, '@'))
			break;
	}
	return -1;
}

int field_begin(struct field *field, struct records *records, struct error *err)
{
	struct buf *seen = &field->seen;
	struct slice first;

	if (field->format == FIELD_XML || field->format == FIELD_JSON)
		return 0;
	int result = peek_first(records, seen, &first, err);

	if (result == 0 && first.len && (field->format == FIELD_CSV || guess_format(trim_blanks(first)) == FIELD_CSV)) {
		field->format = FIELD_CSV;
		result = take_header(field, records, seen, err);
	}
	return result;
}

void field_free(struct field *field)
{
	buf_free(&field->header);
	buf_free(&field->seen);
	csv_record_free(&field->columns);
}

static enum field_outcome read_json(const char *name, struct field_reader *reader, struct slice record,
				    struct error *err)
{
	/* An array that is written one object a line has brackets and commas around them. */
	while (record.len && has_char(slice_of("[, \t"), record.data[0]))
		record = slice_skip(record, 1);
	while (record.len && has_char(slice_of("], \t"), record.data[record.len - 1]))
		record.len--;
	if (!record.len)
		return FIELD_ABSENT;

	int found = json_field_text(record, name, &reader->text, err);

	if (found < 0)
		return err->code == ENOMEM ? FIELD_FAILED : FIELD_MALFORMED;
	return found ? FIELD_FOUND : FIELD_ABSENT;
}

static enum field_outcome read_csv(const struct field *field, struct field_reader *reader, struct slice record,
				   struct slice *text_r, struct error *err)
{
	if (csv_line_ends_open(record, field->separator, false)) {
		error_fill(err, 0, "a quote is never closed, so all that follows is one record");
		return FIELD_MALFORMED;
	}
	if (csv_split(record, field->separator, &reader->csv, err) < 0)
		return FIELD_FAILED;
	if (field->column >= reader->csv.count)
		return FIELD_ABSENT;
	*text_r = reader->csv.fields[field->column];
	return FIELD_FOUND;
}

enum field_outcome field_read(const struct field *field, struct field_reader *reader, struct slice record,
			      struct slice *text_r, struct error *err)
{
	struct slice trimmed = trim_blanks(record);
	enum field_outcome outcome;

	if (!trimmed.len)
		return FIELD_ABSENT;
	if (field->format == FIELD_CSV)
		return read_csv(field, reader, record, text_r, err);
	buf_clear(&reader->text);
	if ((field->format == FIELD_GUESS ? guess_format(trimmed) : field->format) == FIELD_JSON)
		outcome = read_json(field->name, reader, trimmed, err);
	else
		outcome = xml_field_text(trimmed, slice_of(field->name), &reader->text) ? FIELD_FOUND : FIELD_ABSENT;
	*text_r = buf_slice(&reader->text);
	return buf_check(&reader->text, err) < 0 ? FIELD_FAILED : outcome;
}

void field_reader_free(struct field_reader *reader)
{
	buf_free(&reader->text);

	csv_record_free(&reader->csv);
}
