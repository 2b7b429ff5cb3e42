#include "blocklist/config/identity.h"
#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	struct identity identity;

	if (admin_configure(&cli->admin, err) < 0)
		return -1;
	if (identity_choose(cli->admin.config, cli->admin.dir, &identity, err) < 0)
		return error_wrap(err, "%s", cli->admin.config->path);
	/* Opening the state shows whether a filled list would be turned round. */
	const struct view *view = admin_view(&cli->admin, err);

	if (!view || view_check_triggers(view, err) < 0)
		return -1;
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		if (list->settings.after && !list->before)
			cli_say("the list %s comes after %s, but there is no such list yet", list->settings.name,
				list->settings.after);

	if (view->config->aliases.complaint.len)
		cli_say("warning: %s", view->config->aliases.complaint.data);

	const char *path = cli->admin.config->path;

	if (cli->json)
		return cli_print_json(
			json_pack("{s:o?, s:b}", "config", path ? json_text(slice_of(path)) : NULL, "ok", true), err);
	if (path)
		cli_print("%s is in order", path);
	else
		cli_print("there is no configuration file, so the defaults apply");
	return CLI_DONE;
}

const struct command command_config_check = {
	.name = "config check",
	.summary = "check the configuration, changing nothing",
	.description = "Reads the configuration as the daemon would, and names the first error with its line.",
	.examples = "bloomgate config check -c new.conf\n",
	.run = run,
};
