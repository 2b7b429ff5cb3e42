#include "tools/cli/audit/trail.h"

static int run(struct cli *cli, struct error *err)
{
	struct text_table table = { cli_flag(cli, "fleet") ? fleet_trail_columns : trail_columns, cli->json };

	if (trail_drain(cli, err) < 0)
		return -1;
	return table_finish(&table, cli_query(cli, "audit", "", trail_add_row, &table, err), err);
}

static const struct cli_option options[] = {
	{ "sender", 0, "ADDRESS", "only this sender, of the envelope or of a header that matched" },
	{ "recipient", 0, "ADDRESS", "only this recipient" },
	{ "client", 0, "CLIENT", "only this IP address or network, or clients whose name is in this domain" },
	{ "login", 0, "NAME", "only mail from this account" },
	{ "action", 0, "ACTION", "only reject, discard, tempfail, quarantine, tag or log; commas part several" },
	{ "partial", 0, NULL, "also find a part of a sender, recipient, client or login" },
	{ "list", 0, "LIST", "only what this list decided" },
	{ "since", 0, "TIME", "only from then on: 7d (ago), 2026-05-03 or 2026-05-03T12:00:00Z" },
	{ "until", 0, "TIME", "only up to then" },
	{ "fleet", 0, NULL, "the records of every host of the fleet" },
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
		    "bloomgate audit --sender ann@spam.example --since 7d\n"
		    "bloomgate audit --client 192.0.2.0/24 --action reject,discard\n",
	.run = run,
};
