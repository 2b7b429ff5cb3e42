#include "tools/cli/lists/given.h"

#include "base/units.h"
#include "base/words.h"
#include "tools/input/records.h"

#define LONGEST_LINE (64 * KIB)

/* Without a scope it has the request's. */
static int pass(const struct giving *giving, struct slice entry, const char *scope, struct error *err)
{
	struct entry spelt;

	/* JSON would mend bytes that are not UTF-8 into another entry. */
	if (!decode_is_needless(entry)) {
		if (listing_parse_for(entry, ROLE_ENVELOPE, &spelt, err) < 0)
			return -1;
		entry = entry_slice(&spelt);
	}
	return giving->take(giving->context,
			    scope ? json_pack("{so so}", "entry", json_text(entry), "for", json_text(slice_of(scope)))
				  : json_text(entry),
			    err);
}

size_t given_scope_count(const struct cli *cli)
{
	size_t count = 0;

	for (size_t i = 0; i < cli->given_count; i++)
		count += strcmp(cli->given[i].option->name, "for") == 0;
	return count;
}

static int pass_for_each_scope(const struct giving *giving, struct slice entry, struct error *err)
{
	const struct cli *cli = giving->cli;

	if (given_scope_count(cli) < 2)
		return pass(giving, entry, NULL, err);
	for (const struct cli_given *given = cli->given; given < cli->given + cli->given_count; given++)
		if (strcmp(given->option->name, "for") == 0 && pass(giving, entry, given->value, err) < 0)
			return -1;
	return 0;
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
			if (line.len && line.data[0] != '#' && pass_for_each_scope(giving, line, err) < 0)
				return -1;
		}
	}
	return more;
}

int given_read(const struct giving *giving, struct error *err)
{
	const struct cli *cli = giving->cli;

	for (int i = 1; i < cli->argument_count; i++) {
		const char *argument = cli->arguments[i];

		if ((strcmp(argument, "-") == 0 ? read_lines(giving, err)
						: pass_for_each_scope(giving, slice_of(argument), err)) < 0)
			return -1;
	}
	return 0;
}
