/* pause and resume. */
#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	const char *name = cli->arguments[0];
	AUTO(json_decrefp) json_t *reply = NULL;

	if (cli_operate(cli, cli->command->name, "list", &reply, err) < 0)
		return -1;
	if (cli_flag(cli, "fleet"))
		cli_say_how_far(cli);

	struct slice until = json_get_text(reply, "expires");
	bool paused = json_get_flag(reply, "paused");

	if (!paused && json_get_flag(reply, "shadow"))
		cli_say("%s stays in shadow mode, since its section, the one that it last had, or [milter] has `shadow "
			"= yes`",
			name);
	if (cli->json)
		return cli_print_json(json_incref(reply), err);
	if (paused)
		cli_print("%s: paused%s%s; its verdicts are audited, but mail passes", name, until.len ? " until " : "",
			  until.data);
	else
		cli_print("%s: %s", name, json_get_flag(reply, "changed") ? "resumed" : "was not paused");
	return CLI_DONE;
}

static const struct cli_option options[] = {
	{ "expires", 0, "TIME", "resume after that long, or at that date" },
	{ "reason", 0, "TEXT", "why; shown by `changes`" },
	{ "fleet", 0, NULL, "on every host of the fleet" },
	{ 0 },
};

const struct command command_pause = {
	.name = "pause",
	.arguments = "LIST",
	.summary = "put one list in shadow mode",
	.description =
		"The list's verdicts are still audited, but no longer acted on. The other lists act as before. A "
		"pause outlives a restart, and without --fleet holds on this host only.",
	.options = options,
	.examples = "bloomgate pause spam --expires 2h --reason 'the feed lists a customer'\n",
	.run = run,
};

const struct command command_resume = {
	.name = "resume",
	.arguments = "LIST",
	.summary = "end a list's pause",
	.description = "Takes the list out of shadow mode, unless the configuration has `shadow = yes` for it.",
	.options = options + 1,
	.examples = "bloomgate resume spam\n",
	.run = run,
};
