#include "tools/cli/lists/given.h"

#include "base/units.h"
#include "base/words.h"
#include "tools/input/csv.h"
#include "tools/input/records.h"

#define LONGEST_LINE (64 * KIB)

struct giving {
	const struct cli *cli;
	given_taker *take;
	void *context;

	/* Of a table. */
	struct csv_record record;
	size_t columns, entry_column, scope_column;
};

/*
 * A daemon from before an upgrade would pass over a "for" or "do" of the whole request, and act site-wide. It refuses
 * an entry that is an object.
 */
static int give(const struct giving *giving, struct slice entry, struct slice scope, uint64_t line, struct error *err)
{
	const char *rule = cli_value(giving->cli, "do");
	struct entry spelt;

	/* JSON would mend bytes that are not UTF-8 into another entry. */
	if (!decode_is_needless(entry)) {
		if (listing_parse_for(entry, ROLE_ENVELOPE, &spelt, err) < 0)
			return -1;
		entry = entry_slice(&spelt);
	}
	if (scope.data && !decode_is_needless(scope))
		return error_set(err, "--for: '%.*s' is not UTF-8", SLICE_ARGS(scope));
	if (!scope.data && !rule && !line)
		return giving->take(giving->context, json_text(entry), err);
	return giving->take(giving->context,
			    json_pack("{so so* so* so*}", "entry", json_text(entry), "for",
				      scope.data ? json_text(scope) : NULL, "do",
				      rule ? json_text(slice_of(rule)) : NULL, "line",
				      line ? json_integer((json_int_t)line) : NULL),
			    err);
}

static struct slice scope_given(const struct cli *cli)
{
	const char *scope = cli_value(cli, "for");

	return scope ? slice_of(scope) : slice_make(NULL, 0);
}

static int read_lines(const struct giving *giving, struct error *err)
{
	AUTO(records_free) struct records records = { 0 };
	AUTO(buf_free) struct buf chunk = { 0 };
	int more;

	if (records_open(&records, "-", false, err) < 0 || records_begin(&records, READ_TEXT, err) < 0)
		return -1;
	records.line_max = LONGEST_LINE;
	while ((more = records_next(&records, &chunk, err)) > 0) {
		for (struct slice rest = buf_slice(&chunk), line; take_line(&rest, &line);) {
			line = trim_blanks(line);
			if (line.len && line.data[0] != '#' && give(giving, line, scope_given(giving->cli), 0, err) < 0)
				return -1;
		}
	}
	return more;
}

int given_read(const struct cli *cli, given_taker *take, void *context, struct error *err)
{
	const struct giving giving = { cli, take, context };

	for (int i = 1; i < cli->argument_count; i++) {
		const char *argument = cli->arguments[i];

		if ((strcmp(argument, "-") == 0 ? read_lines(&giving, err)
						: give(&giving, slice_of(argument), scope_given(cli), 0, err)) < 0)
			return -1;
	}
	return 0;
}

static int find_column(const struct giving *giving, const char *option, size_t *column_r, struct error *err)
{
	const char *name = cli_value(giving->cli, option);

	/* By number, a first row that is no header would be lost unseen. */
	if (!*name || is_number(slice_of(name)) || !csv_find_column(&giving->record, name, column_r))
		return error_set(err, "--%s: the table's first line names no column '%s'", option, name);
	return 0;
}

static int read_header(struct giving *giving, struct error *err)
{
	size_t named = giving->columns = giving->record.count;

	while (named && !giving->record.fields[named - 1].len)
		named--;
	if (find_column(giving, "for-column", &giving->scope_column, err) < 0)
		return -1;
	if (cli_flag(giving->cli, "column")) {
		if (find_column(giving, "column", &giving->entry_column, err) < 0)
			return -1;
	} else if (named == 2) {
		giving->entry_column = 1 - giving->scope_column;
	} else {
		return error_set(err, "the table has %zu columns; name that of the entries with --column",
				 giving->columns);
	}
	return giving->entry_column == giving->scope_column ? error_set(err, "--column and --for-column are the same")
							    : 0;
}

static int read_row(struct giving *giving, struct slice text, char separator, uint64_t line, struct error *err)
{
	const struct csv_record *record = &giving->record;

	if (consists_of(text, ",;\t |") || !text.len)
		return 0;
	if (csv_split(text, separator, &giving->record, err) < 0)
		return -1;
	if (!giving->columns)
		return read_header(giving, err);
	if (record->count > giving->columns || record->count <= giving->entry_column ||
	    record->count <= giving->scope_column)
		return error_set(err, "line %ju has %zu cells, but the first has %zu", (uintmax_t)line, record->count,
				 giving->columns);
	if (!record->fields[giving->scope_column].len)
		return error_set(err, "line %ju names no mailbox or domain, and would hold for the whole site",
				 (uintmax_t)line);
	return give(giving, record->fields[giving->entry_column], record->fields[giving->scope_column], line, err);
}

/* Reads the first line, and puts it back unless it is the `sep=` that Excel knows. */
static int choose_separator(struct records *records, struct buf *chunk, struct error *err)
{
	if (records_next(records, chunk, err) < 0)
		return -1;

	struct slice rest = trim_blanks(buf_slice(chunk)), first = before_first(rest, '\n');
	bool declared = take_prefix(&first, "sep=") && first.len == 1;

	records->separator = declared ? first.data[0] : csv_guess_separator(first);
	if (!records->separator)
		return error_set(err, "%s is not a table: its first line must name two columns or more", records->name);
	return records_unread(records,
			      declared ? slice_make(first.data + 1, (size_t)(chunk->data + chunk->len - first.data - 1))
				       : buf_slice(chunk),
			      err);
}

int given_read_table(const struct cli *cli, struct records *records, given_taker *take, void *context,
		     struct error *err)
{
	struct giving giving = { cli, take, context };
	AUTO(buf_free) struct buf chunk = { 0 };
	uint64_t lines = 0;
	int more = records_begin(records, READ_TEXT, err) < 0 ? -1 : choose_separator(records, &chunk, err);

	while (more >= 0 && (more = records_next(records, &chunk, err)) > 0) {
		for (struct slice rest = buf_slice(&chunk); more > 0 && rest.len;) {
			uint64_t line = lines + 1;
			struct slice text = without_newline(take_record(&rest, records->separator, &lines));

			more = read_row(&giving, without_byte_order_mark(text), records->separator, line, err) < 0 ? -1
														   : 1;
		}
	}
	csv_record_free(&giving.record);
	return more;
}
