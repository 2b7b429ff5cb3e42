#include "tools/loader/formats/export.h"
#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	if (cli->json)
		return error_set(err, "an export has one form, which `bloomgate load` reads; leave out --json");
	return cli_view(cli, err) ? export_list(cli->admin.view, cli->arguments[0], cli_write, err) : -1;
}

const struct command command_export = {
	.name = "export",
	.arguments = "LIST",
	.summary = "print what is in force in a list, in a form that load reads",
	.description =
		"Prints the feed with what was added, removed and excepted by hand worked into it: text where the "
		"list keeps it, else digests. The first line names the format and the digest, and the last the "
		"count, so that `load` refuses a copy that was cut short.\n"
		"Reasons, authors and expiry times are left out; `store backup` keeps those.",
	.examples = "bloomgate export spam | zstd >spam.txt.zst\n"
		    "bloomgate export spam | ssh mx2 bloomgate load spam -\n",
	.run = run,
};
