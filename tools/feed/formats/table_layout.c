#include "tools/feed/formats/table_layout.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/feed/content/ruling.h"
#include "tools/feed/words.h"

static int count_columns(struct survey *survey)
{
	for (const struct row *row = survey->header ? survey->header : survey->body;
	     row < survey->rows + survey->row_count; row++) {
		if (row->is_comment && row != survey->header)
			continue;
		if (survey_split_row(survey, row) < 0)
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
	/* Cells beyond a true header come from rows that have slipped. */
	size_t count = survey->column_count;

	if (survey->header && survey->header->has_entry_name && survey->header->width < count)
		count = survey->header->width;
	int found = columns_choose(survey->columns, count, "column", column_r, survey->err);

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
		if (survey_split_row(survey, row) < 0)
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
	int fits = survey_sample(survey, sample, proof, &layout->separator);

	if (fits <= 0)
		return fits;
	if (count_columns(survey) < 0)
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
