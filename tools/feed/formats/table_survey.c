#include "tools/feed/formats/table_survey.h"

#include "blocklist/address/syntax.h"
#include "tools/feed/content/entries.h"
#include "tools/feed/content/sample.h"
#include "tools/feed/words.h"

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

int survey_split_row(struct survey *survey, const struct row *row)
{
	struct slice text = row->text;

	if (row->is_comment)
		text = slice_skip(trim_blanks(text), 1);
	return table_split(text, survey->separator, &survey->record, survey->err);
}

/* An entry that was mistyped, or disguised against harvesters. A row that has one is reported, and is no header. */
static bool is_mangled_entry(struct slice cell)
{
	static const char *const marks[] = { "[at]", "(at)", " at ", "[dot]", "(dot)", "[.]", "(.)", ".." };

	if (!cell.len || !syntax_is_letter(cell.data[cell.len - 1]) ||
	    !(has_char(cell, '.') || memmem(cell.data, cell.len, "dot", 3)))
		return false;
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (memmem(cell.data, cell.len, marks[i], strlen(marks[i])))
			return true;
	return false;
}

static int describe_row(struct survey *survey, struct row *row)
{
	if (survey_split_row(survey, row) < 0)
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
		row->has_data |=
			has_char(cell, '@') || consists_of(cell, "0123456789-/.:+ TZ") || is_mangled_entry(cell);
		/* The separators after "entry # note" are the note's. */
		if (i == 0 && row->entries && has_char(cell, '#'))
			break;
	}
	return 0;
}

/* Flattened JSON has headers such as `user.name`, `user.id` and `user.email`, which are well-formed domains. */
static int notice_dotted_header(struct survey *survey)
{
	struct row *first = survey->rows;
	size_t dotted = 0;

	if (survey->row_count < 2 || first->width < 2 || first->has_data || !has_char(first[1].text, '@'))
		return 0;
	if (survey_split_row(survey, first) < 0)
		return -1;
	for (size_t i = 0; i < survey->record.count; i++) {
		struct slice cell = survey->record.fields[i];
		const char *dot = cell.len ? memrchr(cell.data, '.', cell.len) : NULL;

		dotted += dot && is_one_of(slice_skip(cell, dot + 1 - cell.data), "name id email date");
	}
	/* In `temp.email,spam` above `ann@example.com,spam`, the first row is data. */
	if (dotted && dotted >= first->entries && (dotted > 1 || first->has_entry_name))
		first->entries = 0;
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
	return notice_dotted_header(survey);
}

/* A known name counts most, then being as wide as the entries' rows. 0 if it cannot be the header. */
static size_t header_merit(const struct row *row, const struct row *first_data, size_t data_above)
{
	bool is_wide = !first_data || row->width >= first_data->width;

	if (row->entries)
		return 0;
	/* A comment is the header only if it fits the rows, and they start right below it. */
	if (row->is_comment && (!first_data || row > first_data || row->width != first_data->width ||
				!(row[1].entries || row[1].has_data)))
		return 0;
	if (row->has_entry_name && (!data_above || (row->filled > 1 && !row->has_data)))
		return (size_t)(4 + 2 * is_wide + !row->is_comment) * COLUMNS_MAX + row->filled;
	if (data_above || row->has_data || (row->filled < 2 && !is_wide))
		return 0;
	/* A comma in a title has a space after it, and none before. */
	const char *comma = memmem(row->text.data, row->text.len, ", ", 2);

	return 2 * row->filled - (comma && comma > row->text.data && comma[-1] != ' ');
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
		several += row->entries > 1 && row->entries == row->filled;
		indented += row->text.data[0] == ';' && survey->separator == ';';
		only_entries += is_list;
		pasted += is_list && (has_char(row->text, '<') || memmem(row->text.data, row->text.len, "; ", 2));
		ragged += last && row->width != last->width;
		last = row;
	}
	if (survey->separator == ' ') {
		bool is_grid = several == rows && !ragged && !pasted && (header || rows > 1);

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

int survey_sample(struct survey *survey, struct slice sample, enum table_proof proof, char *separator)
{
	if (!*separator)
		*separator = declared_separator(sample);
	if (!*separator && choose_separator(survey, sample, proof, separator) < 0)
		return -1;
	if (!*separator && (proof == TABLE_BY_DECREE || (proof == TABLE_BY_CONTENT && is_quoted_column(sample))))
		*separator = ',';
	if (!*separator)
		return 0;
	return survey_with(survey, sample, *separator) < 0 ? -1 : 1;
}
