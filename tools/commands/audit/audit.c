#include "base/units.h"
#include "tools/commands/audit/trail.h"

struct printer {
	bool json;
	uint64_t count;
	struct grid grid;
};

static int print_record(void *context, const struct audit_record *record, struct error *err)
{
	struct printer *printer = context;
	json_t *row = audit_record_json(record);

	if (!row)
		return error_no_memory(err);
	if (!printer->count++ && !printer->json)
		grid_add_heading(&printer->grid, TRAIL_HEADING);
	if (printer->json)
		return cli_print_json(row, err);
	trail_add_row(&printer->grid, row);
	json_decref(row);
	return 0;
}

static int print_records(struct cli *cli, const struct view *view, struct error *err)
{
	struct audit_query query = { cli_value(cli, "sender"), cli_value(cli, "recipient"), .limit = UINT64_MAX };
	struct printer printer = { cli->json };
	struct error ignored;

	if (trail_parse_options(cli, NULL, &query, err) < 0 ||
	    cli_number(cli, "limit", parse_count, &query.limit, err) < 0)
		return -1;

	int result = query.limit ? audit_each(view->store, &query, print_record, &printer, err) : 0;

	if (grid_finish(&printer.grid, result < 0 ? &ignored : err) < 0 || result < 0)
		return -1;
	return printer.count ? CLI_DONE : trail_nothing_found(view, &query, err);
}

static int run(struct cli *cli, struct error *err)
{
	return trail_read(cli, print_records, err);
}

static const struct cli_option options[] = {
	{ "sender", 0, "ADDRESS", "only this sender, of the envelope or of a header that matched" },
	{ "recipient", 0, "ADDRESS", "only this recipient" },
	{ "list", 0, "LIST", "only what this list decided" },
	{ "since", 0, "TIME", "only from then on: 7d (ago), 2026-05-03 or 2026-05-03T12:00:00Z" },
	{ "until", 0, "TIME", "only up to then" },
	{ "limit", 'n', "N", "only the newest N" },
	{ 0 },
};

const struct command command_audit = {
	.name = "audit",
	.summary = "show past verdicts, newest first",
	.description =
		"Shows the audit trail: one record for each recipient of each message that a list acted on.\n"
		"An address is found in any spelling and with any tag, at once however long the trail is. A domain "
		"will do too, but the trail is then read through.",
	.options = options,
	.examples = "bloomgate audit -n 20\n"
		    "bloomgate audit --sender ann@spam.example --since 7d\n",
	.run = run,
};
