#include "tools/loader/formats/table_layout.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/mail/range.h"
#include "tools/input/records.h"
#include "tools/input/xlsx/cells.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/content/vocabulary.h"
#include "tools/loader/formats/sample.h"

#define ROWS_MAX 2000

/* What one record looks like under one separator. */
struct row {
	struct slice text;
	uint64_t line;
	bool is_comment, is_named, has_data;
	size_t width, filled, entries;
};

struct survey {
	const struct parse *parse;
	const char *wanted; /* --column */
	unsigned roles;
	char separator;
	struct csv_record record;
	struct row rows[ROWS_MAX], *end;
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
	return !has_char(line, ';') && blank_length(line) && entries_shape(line, 0) == SHAPE_NONE;
}

/* A header may be written as a comment: "# email,reason". */
static int split_row(struct survey *survey, const struct row *row)
{
	struct slice text = row->is_comment ? slice_skip(trim_blanks(row->text), 1) : row->text;

	return table_split(text, survey->separator, &survey->record, survey->err);
}

/* `is_first` says that it stands above a row with an address. */
static void describe_row(const struct survey *survey, struct row *row, bool is_first)
{
	size_t dotted = 0;

	row->width = survey->record.count;
	for (size_t i = 0; i < row->width && i < COLUMNS_MAX; i++) {
		struct slice cell = survey->record.fields[i];

		if (is_filler(cell))
			continue;
		row->filled++;
		row->entries += entries_shape(cell, survey->roles) != SHAPE_NONE;
		row->is_named |= names_entries(cell) || names_role(cell, survey->roles) ||
				 (survey->wanted && !is_number(cell) && same_name(cell, slice_of(survey->wanted)));
		row->has_data |= has_char(cell, '@') || consists_of(cell, "0123456789-/.:+ TZ") ||
				 is_mangled_entry(cell) || slice_is_word(cell, UNSAVED_FORMULA);
		dotted += has_char(cell, '.') && is_one_of(after_last(cell, '.'), "name id email date");
		/* The separators after "entry # note" are the note's. */
		if (i == 0 && row->entries && has_char(cell, '#'))
			break;
	}
	/* Flattened JSON has headers such as `user.name,user.email`, which are well-formed domains. */
	if (is_first && row->width > 1 && !row->has_data && dotted >= row->entries && dotted + row->is_named > 1)
		row->entries = 0;
}

/* `[blacklist]` is no header, although `blacklist` is. */
static bool is_section(const struct row *row)
{
	struct slice text = trim_blanks(row->text);

	return row->filled == 1 && (has_char(text, '[') || has_char(text, ':')) && is_heading(text);
}

static int read_rows(struct survey *survey, struct slice rest)
{
	survey->end = survey->rows;
	for (uint64_t lines = 0; rest.len && survey->end < survey->rows + ROWS_MAX;) {
		struct row row = { .line = lines + 1, table_is_comment(before_first(rest, '\n'), survey->separator) };

		row.text = without_newline(take_record(&rest, row.is_comment ? '\0' : survey->separator, &lines));
		if (split_row(survey, &row) < 0)
			return -1;
		describe_row(survey, &row,
			     survey->end == survey->rows && has_char(before_first(trim_blanks(rest), '\n'), '@'));
		if (row.filled && !is_section(&row) &&
		    (!row.is_comment || (row.is_named && row.width > 1 && !row.entries)))
			*survey->end++ = row;
	}
	return 0;
}

/* `data` is the first row that has an entry, or NULL. */
static bool can_be_header(const struct row *row, const struct row *data)
{
	if (row->entries)
		return false;
	/* A comment must fit the rows, and they must start right below it. */
	if (row->is_comment)
		return data && row < data && row->width == data->width && (row[1].entries || row[1].has_data);
	if (data && row > data)
		return row->is_named && row->filled > 1 && !row->has_data;
	return row->is_named || (!row->has_data && (row->filled > 1 || !data || row->width >= data->width));
}

/* A comma in a title has a space after it, and none before. */
static bool is_sentence(const struct row *row)
{
	const char *comma = memmem(row->text.data, row->text.len, ", ", 2);

	return comma && comma > row->text.data && comma[-1] != ' ';
}

static bool is_better_header(const struct row *row, const struct row *other, const struct row *data)
{
	if (row->is_named != other->is_named)
		return row->is_named;
	if (!row->is_named)
		return row->filled != other->filled ? row->filled > other->filled
						    : is_sentence(other) && !is_sentence(row);
	if (data && (row > data || (row->width >= data->width) != (other->width >= data->width)))
		return row < data && row->width >= data->width;
	return row->is_comment != other->is_comment ? other->is_comment : row->filled > other->filled;
}

static int survey_with(struct survey *survey, struct slice sample, char separator)
{
	const struct row *first = survey->rows;

	survey->separator = separator;
	survey->header = NULL;
	if (read_rows(survey, sample) < 0)
		return -1;
	while (first < survey->end && !first->entries)
		first++;
	const struct row *data = first < survey->end ? first : NULL;

	for (const struct row *row = survey->rows; row < survey->end && row <= survey->rows + TITLE_LINES_MAX; row++)
		if (can_be_header(row, data) && (!survey->header || is_better_header(row, survey->header, data)))
			survey->header = row;
	survey->body = survey->header ? survey->header + 1 : survey->rows;
	while (!survey->header && survey->body < first && survey->body->filled == 1 &&
	       reads_as_title(survey->body->text))
		survey->body++;
	return 0;
}

/* How many rows speak for this separator; 0 if the sample reads better as a plain list. */
static size_t count_rows_for(const struct survey *survey, enum table_proof proof)
{
	const struct row *end = survey->end, *header = survey->header;
	size_t rows = 0, split = 0, indented = 0, only_entries = 0, several = 0, ragged = 0, pasted = 0;
	bool named = header && header->is_named && header->width > 1;

	for (const struct row *row = survey->body, *last = NULL; row < end; row++) {
		if (!row->entries && !(named && takes_any_word(survey->roles)))
			continue;
		enum shape shape = entries_shape(row->text, survey->roles);
		bool is_list = shape != SHAPE_NONE;

		rows++;
		split += row->filled > 1;
		several += row->entries > 1 && row->entries == row->filled;
		indented += row->text.data[0] == ';' && survey->separator == ';';
		only_entries += is_list;
		pasted += is_list && (has_char(row->text, '<') || memmem(row->text.data, row->text.len, "; ", 2));
		/* A plain list has its own rules for two IP addresses in a line. */
		pasted += shape == SHAPE_NETWORK && !named;
		ragged += last && row->width != last->width;
		last = row;
	}
	if (survey->separator == ' ') {
		bool is_grid = several == rows && !ragged && !pasted && (header || rows > 1);

		if (role_is(survey->roles, TRAIT_IP) && split == rows)
			is_grid |= survey->wanted || (named && !ragged && rows && survey->body->width == header->width);
		return is_grid && proof != TABLE_BY_HEADER ? rows : 0;
	}
	/* A title or a comment such as "Senders, March" may stand above a map, whose lines are no cells. */
	if (named &&
	    (split || (rows && header->filled > 1 && !header->is_comment && 2 * rows > (size_t)(end - survey->body))))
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

/* Leaves '\0' if none fits. */
static int choose_separator(struct survey *survey, struct slice sample, enum table_proof proof, char *separator_r)
{
	size_t best = 0;

	for (const char *separator = survey->parse->is_spreadsheet && has_char(sample, '\t') ? "\t" : "\t;,| ";
	     *separator && !(best && *separator == ' '); separator++) {
		if (!has_char(sample, *separator))
			continue;
		if (survey_with(survey, sample, *separator) < 0)
			return -1;
		size_t rows = count_rows_for(survey, proof);

		if (rows > best) {
			best = rows;
			*separator_r = *separator;
		}
	}
	return 0;
}

/* A single column is a table too if it has quotes all through or a header, so that a cut inside a quote is noticed. */
static bool is_quoted_column(struct slice sample)
{
	struct sample_cursor cursor = { sample };
	size_t quoted = 0, others = 0;
	bool headed = false, ends_open = false;

	while (sample_next(&cursor)) {
		struct slice inner = unquote(cursor.line);

		headed |= !quoted && !others && names_entries(inner);
		ends_open = csv_line_ends_open(cursor.line, ',', false);
		if (cursor.line.data[0] == '"' && !has_char(inner, '"'))
			quoted++;
		else if (cursor.line.data[0] != '"' || has_char(slice_skip(cursor.line, 1), '"'))
			others += !reads_as_title(cursor.line);
	}
	return (quoted && !others) || (headed && ends_open);
}

static int count_columns(struct survey *survey)
{
	for (const struct row *row = survey->header ? survey->header : survey->body; row < survey->end; row++) {
		if (row->is_comment && row != survey->header)
			continue;
		if (split_row(survey, row) < 0)
			return -1;
		for (size_t i = 0; i < survey->record.count && i < COLUMNS_MAX; i++) {
			struct column *column = &survey->columns[i];
			struct slice cell = survey->record.fields[i];

			if (i == survey->column_count)
				snprintf(column->name, sizeof(column->name), "%zu", ++survey->column_count);
			if (row != survey->header && !slice_is_word(cell, column->name))
				column_count_value(column, cell, i ? survey->record.fields[i - 1] : slice_of(""),
						   survey->roles);
			else if (cell.len && row == survey->header)
				slice_copy(cell, column->name, sizeof(column->name));
			if (row == survey->header)
				column->names_opposite =
					list_is_opposite(list_named(cell), survey->parse->options->allows);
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
	/* Cells beyond a true header come from rows that have slipped. */
	size_t count = survey->column_count;

	if (survey->header && survey->header->is_named && survey->header->width < count)
		count = survey->header->width;
	int found = columns_choose(survey->columns, count, "column", survey->roles, column_r, survey->err);

	if (found < 0 && !survey->header)
		return error_hint(survey->err, "to list them all, use --format plain");
	if (found || proof != TABLE_BY_DECREE)
		return found;
	error_fill(survey->err, 0, "no column %s", holds_no_entries(survey->roles));
	columns_hint(survey->columns, survey->column_count, "column", survey->err);
	return -1;
}

/* The header again, in files that were joined, and a row of totals do not show what a column holds. */
static int preview_rows(struct survey *survey, const struct table_layout *layout)
{
	for (const struct row *row = survey->body; row < survey->end; row++) {
		if (split_row(survey, row) < 0)
			return -1;
		size_t count =
			row->entries && !row->is_comment ? smaller(survey->record.count, layout->column_count) : 0;

		for (size_t i = 0; i < count; i++)
			rows_preview(layout->rows, (struct row_cell){ i, survey->record.fields[i] });
	}
	return 0;
}

static int describe_columns(const struct survey *survey, struct table_layout *layout)
{
	if (rows_create(survey->parse->options, "column", layout->column_name,
			columns_find_range_end(survey->columns, survey->column_count, &survey->columns[layout->column]),
			&layout->rows, survey->err) < 0)
		return -1;
	for (; layout->column_count < survey->column_count; layout->column_count++)
		if (rows_add_column(layout->rows, slice_of(survey->columns[layout->column_count].name), survey->err) <
		    0)
			return -1;
	layout->has_headings =
		!layout->column || !(column_meaning(slice_of(survey->columns[0].name)) & ~(COLUMN_PROSE | COLUMN_NOTE));
	return rows_check_columns(layout->rows, survey->err);
}

/* The commas of `blacklist: [a, b]` and of `/a{1,3}/` part no cells. */
static bool has_other_commas(struct slice sample, unsigned roles)
{
	for (struct sample_cursor cursor = { sample }; sample_next(&cursor) && cursor.number < ROWS_MAX;)
		if (entries_shape(inline_list(cursor.line), roles) != SHAPE_NONE ||
		    is_regular_expression(take_key_word(&cursor.line)))
			return true;
	return false;
}

static int find_layout(struct survey *survey, struct slice sample, enum table_proof proof, struct table_layout *layout)
{
	char *separator = &layout->separator;

	if (proof == TABLE_BY_CONTENT && has_other_commas(sample, survey->roles))
		return 0;
	if (!*separator && !(*separator = csv_declared_separator(sample)) &&
	    choose_separator(survey, sample, proof, separator) < 0)
		return -1;
	if (!*separator && proof != TABLE_BY_DECREE && !(proof == TABLE_BY_CONTENT && is_quoted_column(sample)))
		return 0;
	*separator = *separator ? *separator : ',';
	if (survey_with(survey, sample, *separator) < 0 || count_columns(survey) < 0)
		return -1;
	if (survey->body < survey->end)
		layout->first_row = survey->header ? survey->header->line + count_lines(survey->header->text) + 1
						   : survey->body->line;
	layout->width = survey->header ? survey->header->width : 0;
	int found = choose_column(survey, proof, &layout->column);

	if (found <= 0)
		return found;
	memcpy(layout->column_name, survey->columns[layout->column].name, sizeof(layout->column_name));
	return describe_columns(survey, layout) < 0 || preview_rows(survey, layout) < 0 ? -1 : 1;
}

int table_find_layout(struct parse *parse, struct slice sample, enum table_proof proof, struct table_layout *layout)
{
	struct survey *survey = calloc(1, sizeof(*survey));

	if (!survey)
		return error_no_memory(parse->sink.err);
	survey->parse = parse;
	survey->wanted = parse->options->column;
	survey->roles = parse->options->roles;
	survey->err = parse->sink.err;
	int found = find_layout(survey, sample, proof, layout);

	if (found < 0 && survey->header)
		parse->sink.line = survey->header->line;
	csv_record_free(&survey->record);
	free(survey);
	return found;
}
