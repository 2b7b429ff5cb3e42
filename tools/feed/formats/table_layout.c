#include "tools/feed/formats/table_layout.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/feed/content/entries.h"
#include "tools/feed/content/ruling.h"
#include "tools/feed/content/sample.h"
#include "tools/feed/words.h"

#define ROWS_MAX 2000
#define COLUMNS_MAX 512

/* What one record looks like under one separator. */
struct row {
	struct slice text;
	uint64_t line;
	size_t width, filled, entries;
	bool is_comment, has_entry_name, has_data;
};

struct survey {
	const char *wanted; /* --column */
	char separator;
	struct csv_record record;
	struct row rows[ROWS_MAX];
	size_t row_count;
	const struct row *header, *body; /* the second is the first row that is not a title or the header */
	struct column columns[COLUMNS_MAX];
	size_t column_count;
	struct error *err;
};

int table_split(struct slice text, char separator, struct csv_record *record, struct error *err)
{
	size_t kept = 0;

	if (csv_split(text, separator, record, err) < 0)
		return -1;
	if (separator != ' ')
		return 0;
	for (size_t i = 0; i < record->count; i++)
		if (record->fields[i].len)
			record->fields[kept++] = record->fields[i];
	record->count = kept;
	return 0;
}

bool table_is_comment(struct slice line, char separator)
{
	line = trim_blanks(line);
	if (!starts_comment(line))
		return false;
	if (line.data[0] != ';' || separator != ';')
		return true;
	line = slice_skip(line, 1);
	return !has_char(line, ';') && blank_length(line) && entries_shape(line) == SHAPE_NONE;
}

/* A header may be written as a comment: "# email,reason". */
static int split_row(struct survey *survey, const struct row *row)
{
	struct slice text = row->text;

	if (row->is_comment)
		text = slice_skip(trim_blanks(text), 1);
	return table_split(text, survey->separator, &survey->record, survey->err);
}

static int describe_row(struct survey *survey, struct row *row)
{
	if (split_row(survey, row) < 0)
		return -1;
	row->width = survey->record.count;
	for (size_t i = 0; i < row->width && i < COLUMNS_MAX; i++) {
		struct slice cell = survey->record.fields[i];

		if (is_filler(cell))
			continue;
		row->filled++;
		row->entries += entries_shape(cell) != SHAPE_NONE;
		row->has_entry_name |= names_entries(cell) || (survey->wanted && !is_number(cell) &&
							       same_name(cell, slice_of(survey->wanted)));
		row->has_data |= has_char(cell, '@') || consists_of(cell, "0123456789-/.:+ TZ");
		/* The separators after "entry # note" are the note's. */
		if (i == 0 && row->entries && has_char(cell, '#'))
			break;
	}
	return 0;
}

static int read_rows(struct survey *survey, struct slice sample)
{
	struct slice line;

	survey->row_count = 0;
	for (uint64_t number = 1; survey->row_count < ROWS_MAX && take_line(&sample, &line); number++) {
		struct row row = { line, number, .is_comment = table_is_comment(line, survey->separator) };
		bool open = !row.is_comment && csv_line_ends_open(line, survey->separator, false);

		for (; open && take_line(&sample, &line); number++) {
			open = csv_line_ends_open(line, survey->separator, true);
			row.text.len = line.data + line.len - row.text.data;
		}
		if (describe_row(survey, &row) < 0)
			return -1;
		if (row.filled && (!row.is_comment || (row.has_entry_name && row.width > 1 && !row.entries)))
			survey->rows[survey->row_count++] = row;
	}
	return 0;
}

/* A known name counts most, then being as wide as the entries' rows. 0 if it cannot be the header. */
static size_t header_merit(const struct row *row, const struct row *first_data, size_t data_above)
{
	bool is_wide = !first_data || row->width >= first_data->width;

	if (row->entries || (row->is_comment && first_data && row->width != first_data->width))
		return 0;
	if (row->has_entry_name && (!data_above || (row->filled > 1 && !row->has_data)))
		return 2 * COLUMNS_MAX + is_wide * COLUMNS_MAX + !row->is_comment * COLUMNS_MAX / 2 + row->filled;
	return data_above || row->has_data || (row->filled < 2 && !is_wide) ? 0 : row->filled;
}

static void find_header(struct survey *survey)
{
	const struct row *end = survey->rows + survey->row_count, *first_data = survey->rows;
	size_t best = 0, data_above = 0;

	while (first_data < end && !first_data->entries)
		first_data++;
	survey->header = NULL;
	for (const struct row *row = survey->rows; row < end && row <= survey->rows + TITLE_LINES_MAX; row++) {
		size_t merit = header_merit(row, first_data < end ? first_data : NULL, data_above);

		if (merit > best && !(data_above && survey->header && survey->header->has_entry_name)) {
			best = merit;
			survey->header = row;
		}
		data_above += row->entries > 0;
	}
	survey->body = survey->header ? survey->header + 1 : survey->rows;
	while (!survey->header && survey->body < first_data && survey->body->filled == 1 &&
	       reads_as_title(survey->body->text))
		survey->body++;
}

/* How many rows speak for this separator; 0 if the sample reads better as a plain list. */
static size_t weigh_separator(const struct survey *survey, enum table_proof proof)
{
	const struct row *end = survey->rows + survey->row_count, *header = survey->header;
	size_t rows = 0, split = 0, indented = 0, only_entries = 0, several = 0, ragged = 0, pasted = 0;
	bool named = header && header->has_entry_name && header->width > 1;

	for (const struct row *row = survey->body, *last = NULL; row < end; row++) {
		if (!row->entries)
			continue;
		bool is_list = entries_shape(row->text) != SHAPE_NONE;

		rows++;
		split += row->filled > 1;
		several += row->entries > 1;
		indented += row->text.data[0] == ';' && survey->separator == ';';
		only_entries += is_list;
		pasted += is_list && (has_char(row->text, '<') || memmem(row->text.data, row->text.len, "; ", 2));
		ragged += last && row->width != last->width;
		last = row;
	}
	if (survey->separator == ' ')
		return proof != TABLE_BY_HEADER && several == rows && !ragged && !pasted && (header || rows > 1) ? rows
														 : 0;
	if (named && (split || header->filled > 1))
		return ROWS_MAX + 2 * header->filled + split;
	if (proof == TABLE_BY_HEADER)
		return 0;
	if (header && header->filled > 1 && split)
		return split + 1;
	if (rows && indented == rows)
		return rows;
	if (only_entries == rows && (rows == 1 || ragged || pasted) && !survey->wanted)
		return 0;
	return 2 * split > rows ? split : 0;
}

static int survey_with(struct survey *survey, struct slice sample, char separator)
{
	survey->separator = separator;
	if (read_rows(survey, sample) < 0)
		return -1;
	find_header(survey);
	return 0;
}

/* Leaves '\0' if none fits. */
static int choose_separator(struct survey *survey, struct slice sample, enum table_proof proof, char *separator_r)
{
	size_t best = 0;

	for (const char *separator = "\t;,| "; *separator && !(best && *separator == ' '); separator++) {
		if (!has_char(sample, *separator))
			continue;
		if (survey_with(survey, sample, *separator) < 0)
			return -1;
		size_t weight = weigh_separator(survey, proof);

		if (weight > best) {
			best = weight;
			*separator_r = *separator;
		}
	}
	return 0;
}

/* Excel reads and writes a first line such as "sep=;". */
static char declared_separator(struct slice sample)
{
	struct slice line = slice_of("");

	take_line(&sample, &line);
	line = slice_skip(line, blank_length(line));
	line = slice_skip(line, line.len && line.data[0] == '"');
	return line.len > 4 && slice_starts_with_word(line, "sep=") ? line.data[4] : '\0';
}

/* A single column in quotes is a table too, so that a quote that is never closed is noticed. */
static bool is_quoted_column(struct slice sample)
{
	struct sample_cursor cursor = { sample };
	size_t quoted = 0, others = 0;

	while (sample_next(&cursor)) {
		struct slice inner = unquote(cursor.line);

		if (cursor.line.data[0] == '"' && !has_char(inner, '"'))
			quoted++;
		else if (cursor.line.data[0] != '"' || has_char(slice_skip(cursor.line, 1), '"'))
			others += !reads_as_title(cursor.line);
	}
	return quoted && !others;
}

static int count_columns(struct survey *survey)
{
	for (const struct row *row = survey->header ? survey->header : survey->body;
	     row < survey->rows + survey->row_count; row++) {
		if (row->is_comment && row != survey->header)
			continue;
		if (split_row(survey, row) < 0)
			return -1;
		for (size_t i = 0; i < survey->record.count && i < COLUMNS_MAX; i++) {
			struct column *column = &survey->columns[i];
			struct slice cell = survey->record.fields[i];

			if (i == survey->column_count)
				snprintf(column->name, sizeof(column->name), "%zu", ++survey->column_count);
			if (row != survey->header)
				column_count_value(column, cell);
			else if (cell.len)
				slice_copy(cell, column->name, sizeof(column->name));
		}
	}
	return 0;
}

static int find_wanted_column(const struct survey *survey, size_t *column_r)
{
	for (*column_r = 0; *column_r < survey->column_count; ++*column_r)
		if (same_name(slice_of(survey->columns[*column_r].name), slice_of(survey->wanted)))
			return 1;
	*column_r = is_number(slice_of(survey->wanted)) ? strtoull(survey->wanted, NULL, 10) - 1 : NO_COLUMN;
	if (*column_r < survey->column_count)
		return 1;
	error_fill(survey->err, 0, "there is no column \"%s\" for --column", survey->wanted);
	columns_hint(survey->columns, survey->column_count, "column", survey->err);
	return -1;
}

static int choose_column(const struct survey *survey, enum table_proof proof, size_t *column_r)
{
	if (survey->wanted)
		return find_wanted_column(survey, column_r);
	int found = columns_choose(survey->columns, survey->column_count, "column", column_r, survey->err);

	if (found < 0 && !survey->header)
		return error_hint(survey->err, "to list them all, use --format plain");
	if (found || proof != TABLE_BY_DECREE)
		return found;
	error_fill(survey->err, 0, "no column holds addresses, domains or digests; name one with --column");
	columns_hint(survey->columns, survey->column_count, "column", survey->err);
	return -1;
}

/* An access map that went through a spreadsheet has its actions in the next column, and its OK rows list nobody. */
static int find_action_column(struct survey *survey, struct table_layout *layout)
{
	size_t next = layout->column + 1, rulings = 0;
	bool refuses = false;

	layout->action_column = NO_COLUMN;
	for (const struct row *row = survey->body; row < survey->rows + survey->row_count; row++) {
		if (split_row(survey, row) < 0)
			return -1;
		struct slice cell = next < survey->record.count ? survey->record.fields[next] : slice_of("");

		rulings += ruling_is_certain(cell) && cell.data[0] > '9';
		refuses |= slice_starts_with(cell, slice_of("REJECT")) || slice_is_word(cell, "reject");
	}
	if (rulings && 2 * rulings >= survey->columns[next].filled && (refuses || !survey->header))
		layout->action_column = next;
	for (size_t i = 0; i < survey->column_count; i++)
		if (i != layout->column && slice_is_word(slice_of(survey->columns[i].name), "action"))
			layout->action_column = i;
	return 0;
}

static int find_layout(struct survey *survey, struct slice sample, enum table_proof proof, struct table_layout *layout)
{
	if (!layout->separator)
		layout->separator = declared_separator(sample);
	if (!layout->separator && choose_separator(survey, sample, proof, &layout->separator) < 0)
		return -1;
	if (!layout->separator && (proof == TABLE_BY_DECREE || (proof == TABLE_BY_CONTENT && is_quoted_column(sample))))
		layout->separator = ',';
	if (!layout->separator)
		return 0;
	if (survey_with(survey, sample, layout->separator) < 0 || count_columns(survey) < 0)
		return -1;
	if (survey->body < survey->rows + survey->row_count)
		layout->first_row = survey->header ? survey->header->line + count_lines(survey->header->text) + 1
						   : survey->body->line;
	layout->width = survey->header ? survey->header->width : 0;
	int found = choose_column(survey, proof, &layout->column);

	if (found <= 0)
		return found;
	memcpy(layout->column_name, survey->columns[layout->column].name, sizeof(layout->column_name));
	return find_action_column(survey, layout) < 0 ? -1 : 1;
}

int table_find_layout(struct parse *parse, struct slice sample, enum table_proof proof, struct table_layout *layout)
{
	struct survey *survey = calloc(1, sizeof(*survey));

	if (!survey)
		return error_no_memory(parse->sink.err);
	survey->wanted = parse->options->column;
	survey->err = parse->sink.err;
	int found = find_layout(survey, sample, proof, layout);

	if (found < 0 && survey->header)
		parse->sink.line = survey->header->line;
	csv_record_free(&survey->record);
	free(survey);
	return found;
}
