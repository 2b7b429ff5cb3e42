#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	json_t *reply;

	if (admin_configure(&cli->admin, err) < 0)
		return error_hint(err, "the daemon's configuration stays as it was");
	if (admin_require_daemon(&cli->admin, "reload", json_object(), &reply, err) < 0)
		return -1;

	const json_t *warnings = json_object_get(reply, "warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		cli_say("warning: %s", json_string_value(json_array_get(warnings, i)));
	if (cli->json)
		return cli_print_json(reply, err);
	json_decref(reply);
	cli_print("the daemon has reloaded its configuration");
	return CLI_DONE;
}

const struct command command_reload = {
	.name = "reload",
	.summary = "make the daemon read its configuration again",
	.description =
		"Makes the daemon read its configuration again, as SIGHUP does, with no connection dropped. If that "
		"has an error, the old one stays in force. Loads and listings need no reload.",
	.examples = "bloomgate reload\n",
	.run = run,
};
