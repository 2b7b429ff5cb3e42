#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	const char *name = cli->arguments[0];

	if (cli_operate(cli, "drop", "list", NULL, err) < 0)
		return -1;
	if (cli_flag(cli, "fleet"))
		cli_say_how_far(cli);
	if (config_find_list(cli->admin.config, name))
		cli_say("%s still has a section for %s, so the list stays, empty", cli->admin.config->path, name);
	if (cli->json)
		return cli_print_json(json_pack("{s:s, s:b}", "list", name, "dropped", true), err);
	cli_print("%s: dropped", name);
	return CLI_DONE;
}

const struct command command_drop = {
	.name = "drop",
	.arguments = "LIST",
	.summary = "delete a list",
	.description = "Deletes the list's feed and listings from this host. That cannot be undone.",
	.options =
		(const struct cli_option[]){
			{ "force", 0, NULL, "even if it has listings made by hand" },
			{ "fleet", 0, NULL, "from every host of the fleet" },
			{ 0 },
		},
	.examples = "bloomgate drop disposable\n",
	.run = run,
};
