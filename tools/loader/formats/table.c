/* CSV and TSV, as spreadsheets and databases export them. */
#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/range.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/formats/sample.h"
#include "tools/loader/formats/table_layout.h"

struct table {
	struct table_layout layout;
	struct csv_record record;
	struct buf unfinished; /* the lines so far of a record with an open quote */
	uint64_t unfinished_line;
	struct sections sections;
	struct row_cell cells[COLUMNS_MAX];
};

/* Of a title or a comment, only an entry in the very column is worth a word. */
static int report_if_entry(const struct table *table, const char *cause, struct sink *sink)
{
	const struct csv_record *record = &table->record;
	size_t column = table->layout.column;

	if (column >= record->count || entries_shape(record->fields[column], sink->roles) == SHAPE_NONE)
		return 0;
	return sink_skip(sink, record->fields[column], cause);
}

/* Without a header, nothing says that an address in another column is only a bystander's. */
static int report_other_addresses(const struct table *table, struct sink *sink)
{
	for (size_t i = table->layout.width; i < table->record.count && !role_is(sink->roles, TRAIT_HOST); i++) {
		struct slice cell = table->record.fields[i];

		if (i != table->layout.column && has_char(cell, '@') && entries_shape(cell, 0) == SHAPE_ADDRESS &&
		    sink_skip(sink, cell, "it is outside the column of entries; choose one with --column") < 0)
			return -1;
	}
	return 0;
}

/* A separator that should have been quoted moves the later cells along, so another may sit in the column. */
static bool row_is_shifted(const struct table *table, unsigned roles)
{
	const struct table_layout *layout = &table->layout;
	const struct csv_record *record = &table->record;

	if (!layout->width || !layout->column || record->count <= layout->width ||
	    !record->fields[record->count - 1].len)
		return false;
	return layout->column + 1 < record->count &&
	       entries_shape(record->fields[layout->column + 1], roles) != SHAPE_NONE;
}

/* A table with no header may grow wider after the sample. */
static int widen(struct table *table, struct error *err)
{
	struct table_layout *layout = &table->layout;

	while (layout->column_count < smaller(table->record.count, COLUMNS_MAX)) {
		char name[24];

		snprintf(name, sizeof(name), "%zu", ++layout->column_count);
		if (rows_add_column(layout->rows, slice_of(name), err) < 0)
			return -1;
	}
	return 0;
}

/* Not so a row of totals, or a note below the table. */
static bool may_be_listed(struct slice cell, unsigned roles)
{
	if (takes_any_word(roles))
		return cell.len;
	return starts_like_network(cell) || may_be_entry(cell) || entries_summarise(cell, roles).count;
}

static int emit_row(struct table *table, const struct feed_options *options, struct slice cell, bool is_lone,
		    struct slice row, struct sink *sink)
{
	bool is_shifted = row_is_shifted(table, sink->roles);

	if (widen(table, sink->err) < 0)
		return -1;
	size_t count = smaller(table->record.count, table->layout.column_count);

	for (size_t i = 0; i < count; i++)
		table->cells[i] = (struct row_cell){ i, table->record.fields[i] };

	struct row_decision decision;
	int result;

	rows_judge(table->layout.rows, table->cells, count,
		   !is_shifted && !sink->excepts && (is_lone || may_be_listed(cell, sink->roles)), sink->line,
		   &decision);
	if (__builtin_expect(is_lone && !is_shifted && row_is_ordinary(&decision, options), true))
		result = sink_entry(sink, cell, KEY_LISTED);
	else if (is_shifted)
		result = sink_skip(sink, row, "the row has more cells than the header; put quotes around separators");
	else if (decision.unwanted)
		return 0;
	else if (!cell.len)
		return sink_skip(sink, row, "the row has nothing in the column of entries");
	else if (!decision.skipped && !decision.action && !is_lone && is_access_line(cell))
		result = access_line(cell, sink);
	else
		result = rows_emit(table->layout.rows, &decision, cell, row, sink);
	return result < 0 || options->column ? result : report_other_addresses(table, sink);
}

static int read_record(struct parse *parse, struct slice row, struct sink *sink)
{
	struct table *table = parse->state;
	const struct table_layout *layout = &table->layout;
	struct slice cell = layout->column < table->record.count ? table->record.fields[layout->column] : slice_of("");
	bool is_lone = is_lone_entry(cell, sink->roles);

	if (!is_lone && is_filler(row))
		return is_layout(row) || starts_comment(trim_blanks(row))
			       ? 0
			       : sink_skip(sink, row, "it is not an address, a domain or a digest");
	if (!is_lone && (layout->has_headings || sink->line < layout->first_row) && !has_char(row, '@') &&
	    !ascii_is_digit(row.data[0]) && is_heading(trim_blanks(row)) &&
	    sections_follow(&table->sections, row, sink))
		return 0;
	if (!ascii_is_letter(row.data[0]) && table_is_comment(row, layout->separator)) {
		bool may_be_row = layout->column && (table->record.count == layout->width ||
						     !blank_length(slice_skip(trim_blanks(row), 1)));

		return may_be_row
			       ? report_if_entry(table, "its row starts like a comment; put that cell in quotes", sink)
			       : 0;
	}
	/* This is the header, which files that were joined repeat. */
	if (layout->width && ascii_lower(cell.len ? cell.data[0] : '\0') == ascii_lower(layout->column_name[0]) &&
	    slice_is_word(cell, layout->column_name))
		return 0;
	if (sink->line < layout->first_row || !layout->first_row)
		return report_if_entry(table, "it stands above the header", sink);
	return emit_row(table, parse->options, cell, is_lone, row, sink);
}

static int continue_record(struct parse *parse, struct slice line)
{
	struct table *table = parse->state;
	struct sink *sink = &parse->sink;
	char separator = table->layout.separator;

	sink->line = table->unfinished_line;
	buf_append_char(&table->unfinished, '\n');
	buf_append_slice(&table->unfinished, line);
	if (buf_check(&table->unfinished, sink->err) < 0)
		return -1;
	if (table->unfinished.len > FEED_LINE_MAX)
		return error_set(sink->err, "a quote opens here and is not closed within %s, the limit; mend the row",
				 format_size(FEED_LINE_MAX).text);
	if (csv_line_closes_badly(line, separator))
		return error_set(sink->err, "a quote opens here and swallows the rows below; close it");
	if (csv_line_ends_open(line, separator, true))
		return 0;
	struct slice row = buf_slice(&table->unfinished);

	buf_clear(&table->unfinished);
	return table_split(row, separator, &table->record, sink->err) < 0 ? -1 : read_record(parse, row, sink);
}

static int table_next_line(struct parse *parse, struct slice line)
{
	struct table *table = parse->state;
	char separator = table->layout.separator;

	if (table->unfinished.len)
		return continue_record(parse, line);
	if (table_split(line, separator, &table->record, parse->sink.err) < 0)
		return -1;
	if (!table->record.ends_open || table_is_comment(line, separator))
		return read_record(parse, line, &parse->sink);
	table->unfinished_line = parse->sink.line;
	buf_append_slice(&table->unfinished, line);
	return buf_check(&table->unfinished, parse->sink.err);
}

static int table_finish(struct parse *parse)
{
	const struct table *table = parse->state;

	if (!table->unfinished.len)
		return rows_finish(table->layout.rows, &parse->sink);
	parse->sink.line = table->unfinished_line;
	return error_set(parse->sink.err, "a quote opens here and is never closed, so the file is cut short; "
					  "fetch it again or mend the row");
}

static void table_close(struct parse *parse)
{
	struct table *table = parse->state;

	rows_destroy(&table->layout.rows);
	csv_record_free(&table->record);
	buf_free(&table->unfinished);
}

static int headed_table_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct table *table = parse->state;

	return table_find_layout(parse, sample, TABLE_BY_HEADER, &table->layout);
}

static int table_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct table *table = parse->state;

	return table_find_layout(parse, sample, chosen ? TABLE_BY_DECREE : TABLE_BY_CONTENT, &table->layout);
}

static int tsv_open(struct parse *parse, struct slice sample, bool chosen)
{
	((struct table *)parse->state)->layout.separator = '\t';
	return table_open(parse, sample, chosen);
}

#define TABLE_FORMAT(open) \
	{ \
		sizeof(struct table), open, .line = table_next_line, .finish = table_finish, .close = table_close, \
					    .has_columns = true \
	}

const struct format format_headed_table = TABLE_FORMAT(headed_table_open);
const struct format format_table = TABLE_FORMAT(table_open);
const struct format format_tsv = TABLE_FORMAT(tsv_open);
