#include "base/units.h"
#include "tools/cli/cli.h"

static struct formatted size_in(const json_t *reply, const char *key)
{
	return format_size(json_get_count(reply, key));
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;

	if (admin_operate(&cli->admin, "store-compact", json_object(), &reply, err) < 0)
		return -1;
	if (cli->json)
		return cli_print_json(reply, err);
	cli_print("compacted %s of tables to %s", size_in(reply, "before_bytes").text,
		  size_in(reply, "after_bytes").text);
	return CLI_DONE;
}

const struct command command_store_compact = {
	.name = "store compact",
	.summary = "rewrite the listings and the audit trail without what is deleted or expired",
	.description =
		"Writes every MemStore to a table, then rewrites each family. The daemon compacts by itself, so this "
		"is only for getting the room back now. Mail and changes go on meanwhile. It needs as much free "
		"space as the largest family takes. Feeds are left as they are: loads keep them compact.",
	.examples = "bloomgate store compact\n",
	.run = run,
};
