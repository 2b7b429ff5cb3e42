/* CSV and TSV, as spreadsheets and databases export them. */
#include "base/words.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/formats/table_layout.h"

struct table {
	struct table_layout layout;
	struct csv_record record;
	struct buf unfinished; /* the lines so far of a record with an open quote */
	uint64_t unfinished_line;
};

/* Of a title or a comment, only an entry in the very column is worth a word. */
static int report_if_entry(const struct table *table, const char *cause, struct sink *sink)
{
	const struct csv_record *record = &table->record;
	size_t column = table->layout.column;

	if (column >= record->count || entries_shape(record->fields[column]) == SHAPE_NONE)
		return 0;
	return sink_skip(sink, record->fields[column], cause);
}

/* Without a header, nothing says that an address in another column is only a bystander's. */
static int report_other_addresses(const struct table *table, struct sink *sink)
{
	for (size_t i = table->layout.width; i < table->record.count; i++) {
		struct slice cell = table->record.fields[i];

		if (i != table->layout.column && has_char(cell, '@') && entries_shape(cell) == SHAPE_ADDRESS &&
		    sink_skip(sink, cell, "it is outside the column of entries; choose one with --column") < 0)
			return -1;
	}
	return 0;
}

static bool row_says_allowed(const struct table *table)
{
	for (size_t i = 0; i < table->record.count; i++)
		if (says_allowed(table->record.fields[i]))
			return true;
	return false;
}

/* A separator that should have been quoted moves the later cells along, so another may sit in the column. */
static bool row_is_shifted(const struct table *table)
{
	const struct table_layout *layout = &table->layout;
	const struct csv_record *record = &table->record;

	if (!layout->width || !layout->column || record->count <= layout->width ||
	    !record->fields[record->count - 1].len)
		return false;
	return layout->column + 1 < record->count && entries_shape(record->fields[layout->column + 1]) != SHAPE_NONE;
}

static int emit_cell(const struct table *table, struct slice cell, struct slice row, struct sink *sink)
{
	size_t action_column = table->layout.action_column;
	enum map_action meaning = action_column < table->record.count
					  ? map_action_parse(table->record.fields[action_column])
					  : MAP_UNKNOWN;

	if (row_is_shifted(table))
		return sink_skip(sink, row, "the row has more cells than the header; put quotes around separators");
	if (meaning != MAP_UNKNOWN)
		return map_action_emit(meaning, cell, row, sink);
	if (!sink->allows && row_says_allowed(table))
		return sink_skip(sink, row, "the row says that it is allowed");
	if (!is_bare_entry(cell) && is_access_line(cell))
		return access_line(cell, sink);
	return entries_emit(cell, MARK_LISTED, sink);
}

static int read_record(struct parse *parse, struct slice row, struct sink *sink)
{
	struct table *table = parse->state;
	const struct table_layout *layout = &table->layout;

	if (is_filler(row))
		return 0;
	if (table_split(row, layout->separator, &table->record, sink->err) < 0)
		return -1;
	if (table_is_comment(row, layout->separator)) {
		bool may_be_row = layout->column && !blank_length(slice_skip(trim_blanks(row), 1));

		return may_be_row
			       ? report_if_entry(table, "its row starts like a comment; put that cell in quotes", sink)
			       : 0;
	}
	struct slice cell = layout->column < table->record.count ? table->record.fields[layout->column] : slice_of("");

	/* This is the header, which files that were joined repeat. */
	if (layout->width && slice_is_word(cell, layout->column_name))
		return 0;
	if (sink->line < layout->first_row || !layout->first_row)
		return report_if_entry(table, "it stands above the header", sink);
	if (!cell.len)
		return sink_skip(sink, row, "the row has nothing in the column of entries");
	if (emit_cell(table, cell, row, sink) < 0)
		return -1;
	return parse->options->column ? 0 : report_other_addresses(table, sink);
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
	return read_record(parse, row, sink);
}

static int table_next_line(struct parse *parse, struct slice line)
{
	struct table *table = parse->state;
	char separator = table->layout.separator;

	if (table->unfinished.len)
		return continue_record(parse, line);
	if (!csv_line_ends_open(line, separator, false) || table_is_comment(line, separator))
		return read_record(parse, line, &parse->sink);
	table->unfinished_line = parse->sink.line;
	buf_append_slice(&table->unfinished, line);
	return buf_check(&table->unfinished, parse->sink.err);
}

static int table_finish(struct parse *parse)
{
	const struct table *table = parse->state;

	if (!table->unfinished.len)
		return 0;
	parse->sink.line = table->unfinished_line;
	return error_set(parse->sink.err, "a quote opens here and is never closed, so the file is cut short; "
					  "fetch it again or mend the row");
}

static void table_close(struct parse *parse)
{
	struct table *table = parse->state;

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
		sizeof(struct table), open, .line = table_next_line, .finish = table_finish, .close = table_close \
	}

const struct format format_headed_table = TABLE_FORMAT(headed_table_open);
const struct format format_table = TABLE_FORMAT(table_open);
const struct format format_tsv = TABLE_FORMAT(tsv_open);
