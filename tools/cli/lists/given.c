#include "tools/cli/lists/given.h"

#include "base/units.h"
#include "base/words.h"
#include "tools/input/records.h"

#define LONGEST_LINE (64 * KIB)

int given_pass(const struct giving *giving, struct slice entry, struct slice scope, uint64_t line, struct error *err)
{
	struct entry spelt;

	/* JSON would mend bytes that are not UTF-8 into another entry. */
	if (!decode_is_needless(entry)) {
		if (listing_parse_for(entry, ROLE_ENVELOPE, &spelt, err) < 0)
			return -1;
		entry = entry_slice(&spelt);
	}
	if (!line)
		return giving->take(giving->context, json_text(entry), err);
	return giving->take(
		giving->context,
		json_pack("{so so sI}", "entry", json_text(entry), "for", json_text(scope), "line", (json_int_t)line),
		err);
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
			if (line.len && line.data[0] != '#' && given_pass(giving, line, slice_of(""), 0, err) < 0)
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
						: given_pass(giving, slice_of(argument), slice_of(""), 0, err)) < 0)
			return -1;
	}
	return 0;
}
