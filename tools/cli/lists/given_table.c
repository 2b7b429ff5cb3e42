#include "tools/cli/lists/given_table.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"
#include "blocklist/service/core/request.h"
#include "tools/input/field.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/vocabulary.h"
#include "tools/loader/formats/sample.h"
#include "tools/loader/formats/table_layout.h"
#include "tools/loader/rows/where.h"

/* Each part is a change of its own. This is as JSON spells it, and leaves room for the rest of the request. */
#define PART_BYTES (REQUEST_BYTES_MAX * 3 / 4)

struct scoped_table {
	const struct cli *cli;
	enum row_meaning meaning;
	part_sender *send;
	void *context;
	struct buf part;
	uint64_t part_rows, part_bytes;
	struct feed_options options;
	struct field scopes;
	struct csv_record record;
	size_t columns, entry_column;
	char entry_name[COLUMN_NAME_MAX + 1];
	struct rows *rows;
	struct row_cell cells[COLUMNS_MAX];
};

static void scoped_table_free(struct scoped_table *table)
{
	buf_free(&table->part);
	field_free(&table->scopes);
	csv_record_free(&table->record);
	rows_destroy(&table->rows);
	free((void *)table->options.where);
}

/* By number, a first row that is no header would be lost unseen. */
static bool find_column(const struct scoped_table *table, const char *option, size_t *column_r)
{
	const char *name = cli_value(table->cli, option);

	return *name && !is_number(slice_of(name)) && csv_find_column(&table->scopes.columns, name, column_r);
}

static int choose_entry_column(struct scoped_table *table, struct error *err)
{
	const char *wanted = cli_value(table->cli, "column");
	size_t named = table->columns;

	while (named && !table->scopes.columns.fields[named - 1].len)
		named--;
	if (wanted && !find_column(table, "column", &table->entry_column))
		return error_set(err, "--column: the table's header names no column '%s'", wanted);
	if (!wanted && named == 2)
		table->entry_column = 1 - table->scopes.column;
	else if (!wanted && !csv_find_column(&table->scopes.columns, "sender", &table->entry_column))
		return error_set(err, "the table has %zu column%s; name that of the entries with --column", named,
				 named == 1 ? "" : "s");
	if (table->entry_column == table->scopes.column)
		return error_set(err, "--column and --for-column are the same");
	slice_copy(table->scopes.columns.fields[table->entry_column], table->entry_name, sizeof(table->entry_name));
	return 0;
}

static int read_header(struct scoped_table *table, struct error *err)
{
	table->columns = table->scopes.columns.count;
	if (table->columns > COLUMNS_MAX)
		return error_set(err, "the table has more than %d columns, the limit", COLUMNS_MAX);
	if (choose_entry_column(table, err) < 0 ||
	    rows_create(&table->options, "column", table->entry_name, NULL, &table->rows, err) < 0)
		return -1;
	for (size_t i = 0; i < table->columns; i++)
		if (rows_add_column(table->rows, table->scopes.columns.fields[i], err) < 0)
			return -1;
	if (table->meaning != ROWS_MEAN_ANYTHING && !cli_flag(table->cli, "column") &&
	    rows_column_names_opposite(table->rows, table->entry_column))
		return error_set(err,
				 "the column \"%s\" is named as the opposite kind of list; to add it all the same, "
				 "name it with --column",
				 table->entry_name);
	return rows_check_columns(table->rows, err);
}

static int find_header(struct scoped_table *table, struct records *records, struct error *err)
{
	struct field *scopes = &table->scopes;

	*scopes = (struct field){ cli_value(table->cli, "for-column"), FIELD_CSV, .has_addresses = true };
	if (field_begin(scopes, records, err) < 0 && err->code != ENOENT)
		return -1;
	if (!find_column(table, "for-column", &scopes->column))
		return error_set(err, "--for-column: %s has no header that names a column '%s' and one of entries",
				 records->name, scopes->name);
	return read_header(table, err);
}

/* A cell is parted only if every piece is an entry, so that a name or a slip is refused as a whole. */
static bool has_several(struct slice cell)
{
	if (is_bare_entry(cell))
		return false;
	struct entries_summary summary = entries_summarise(cell, ROLE_CLIENT);
	size_t count = 0, globs = 0;

	for (struct slice entry; !is_regex(cell) && entries_take(&cell, ROLE_CLIENT, &entry); count++)
		globs += is_glob(entry) || (has_char(entry, '.') && shape_of(entry) != SHAPE_NONE);
	return count > 1 && (summary.count == count || globs == count);
}

static int send_part(struct scoped_table *table, struct error *err)
{
	if (buf_check(&table->part, err) < 0 ||
	    table->send(table->context, buf_slice(&table->part), table->part_rows, err) < 0)
		return -1;
	table->part.len = table->part_rows = table->part_bytes = 0;
	return 0;
}

/* The most that JSON adds to the text, by spelling each byte as \u0000. */
static size_t escape_bytes(struct slice text)
{
	return 5 * (text.len - text_json_plain_length(text));
}

static int pass_entry(struct scoped_table *table, struct slice entry, struct slice scope, uint64_t line,
		      struct error *err)
{
	if (has_char(entry, '\n') || has_char(scope, '\n') || has_char(scope, '\t'))
		return error_set(err, "line %ju has a line end or a tab within its entry or its scope",
				 (uintmax_t)line);
	size_t start = table->part.len;

	buf_printf(&table->part, "%ju\t%.*s\t%.*s\n", (uintmax_t)line, SLICE_ARGS(scope), SLICE_ARGS(entry));
	table->part_rows++;
	table->part_bytes += table->part.len - start + strlen("\\\\\\") + escape_bytes(scope) + escape_bytes(entry);
	return table->part_bytes > PART_BYTES ? send_part(table, err) : 0;
}

/* Amavis and iRedAPD write `@.` for everyone and `@.example.com` for a domain with its subdomains. */
static int pass_cells(struct scoped_table *table, struct slice rest, struct slice scope, uint64_t line,
		      struct error *err)
{
	bool is_list = has_several(rest);
	struct slice entry = rest;

	if (slice_starts_with_word(scope, "*@") && !slice_starts_with_word(scope, "*@."))
		scope = slice_skip(scope, 1);
	while (!is_list || entries_take(&rest, ROLE_CLIENT, &entry)) {
		if (entry.len > 2)
			take_prefix(&entry, "@.");
		if (pass_entry(table, entry, slice_is_word(scope, "@.") ? slice_of("") : scope, line, err) < 0)
			return -1;
		if (!is_list)
			break;
	}
	return 0;
}

static int read_row(struct scoped_table *table, struct slice text, char separator, uint64_t line, struct error *err)
{
	const struct csv_record *record = &table->record;
	struct row_decision decision;

	if (is_layout(text))
		return 0;
	if (csv_split(text, separator, &table->record, err) < 0)
		return -1;
	if (record->count > table->columns || record->count <= larger(table->entry_column, table->scopes.column))
		return error_set(err, "line %ju has %zu cells, but the header has %zu", (uintmax_t)line, record->count,
				 table->columns);
	for (size_t i = 0; i < record->count; i++)
		table->cells[i] = (struct row_cell){ i, record->fields[i] };
	rows_judge(table->rows, table->cells, record->count, 1, line, &decision);
	if (decision.unwanted)
		return 0;
	if (!record->fields[table->scopes.column].len)
		return error_set(err, "line %ju names no mailbox or domain, and would hold for the whole site",
				 (uintmax_t)line);
	if (cell_is_empty(record->fields[table->entry_column]))
		return error_set(err, "line %ju has no entry; leave such rows out with --where '%s=*'", (uintmax_t)line,
				 table->entry_name);
	return pass_cells(table, record->fields[table->entry_column], record->fields[table->scopes.column], line, err);
}

static int read_rows(struct scoped_table *table, struct records *records, uint64_t lines, struct error *err)
{
	AUTO(buf_free) struct buf chunk = { 0 };
	struct sink verdict = { .err = err };
	int more;

	while ((more = records_next(records, &chunk, err)) > 0) {
		for (struct slice rest = buf_slice(&chunk); rest.len;) {
			uint64_t line = lines + 1;
			struct slice text = without_newline(take_record(&rest, records->separator, &lines));

			if (read_row(table, without_byte_order_mark(text), records->separator, line, err) < 0)
				return -1;
		}
	}
	if (more == 0 && rows_finish(table->rows, &verdict) < 0)
		return error_wrap(err, "line %ju", (uintmax_t)verdict.line);
	return more < 0 || !table->part_rows ? more : send_part(table, err);
}

int given_read_table(const struct cli *cli, struct records *records, enum row_meaning meaning, part_sender *send,
		     void *context, struct error *err)
{
	AUTO(scoped_table_free) struct scoped_table table = { cli, meaning, send, context };

	table.options = (struct feed_options){
		.allows = meaning == ROWS_MEAN_ALLOW,
		.force = meaning == ROWS_MEAN_ANYTHING || cli_flag(cli, "force"),
		.all_rows = cli_flag(cli, "all-rows"),
		.skips_no_row = true,
		.is_sole_input = true,
	};
	if (!(table.options.where = cli_values(cli, "where", &table.options.where_count)))
		return error_no_memory(err);
	if (where_check(&table.options, err) < 0 || records_begin(records, READ_TEXT, err) < 0 ||
	    find_header(&table, records, err) < 0)
		return -1;
	return read_rows(&table, records, table.scopes.header_lines, err);
}
