#include "tools/loader/formats/export.h"
#include "tools/cli/cli.h"
#include "tools/loader/export_text.h"

static int run(struct cli *cli, struct error *err)
{
	if (cli->json)
		return error_set(err, "an export has one form, which `bloomgate load` reads; leave out --json, or use "
				      "`bloomgate show --json`");

	const struct list *list = cli_view(cli, err) ? view_require(cli->admin.view, cli->arguments[0], err) : NULL;

	if (!list)
		return -1;
	if (list->settings.scopes.count)
		return error_set(
			err,
			"the list %s is only for some mailboxes or domains, but its export would hold for all; "
			"`bloomgate show` prints its entries",
			list->settings.name);
	if (cli_flag(cli, "format"))
		return export_text(cli->admin.view, list, cli_value(cli, "format"), cli_write, err);
	return export_list(cli->admin.view, list->settings.name, cli_write, err);
}

const struct command command_export = {
	.name = "export",
	.arguments = "LIST",
	.summary = "print what is in force in a list, in a form that load reads",
	.description =
		"Prints the feed with what was added, removed and excepted by hand worked into it. Listings and "
		"`exact` feeds are text, and other feeds are digests. The first line names the format and the digest, "
		"and the last the count, so that `load` refuses a copy that was cut short.\n"
		"With --format it prints text for other programs, or fails if an entry has none or the format cannot "
		"say what it means.\n"
		"Reasons, authors, expiry times and listings for one mailbox or domain are left out; `store backup` "
		"keeps those.",
	.options =
		(const struct cli_option[]){
			{ "format", 0, "NAME",
			  "plain (one entry a line), csv or access (a map for Postfix or Sendmail)" },
			{ 0 },
		},
	.examples = "bloomgate export spam | zstd >spam.txt.zst\n"
		    "bloomgate export local --format access >sender_access\n"
		    "bloomgate export spam | ssh mx2 bloomgate load spam -\n",
	.run = run,
};
