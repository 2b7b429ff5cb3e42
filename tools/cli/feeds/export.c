#include "tools/loader/formats/export.h"
#include "tools/cli/cli.h"
#include "tools/loader/export_text.h"

static int print_line(void *context, json_t *line, struct error *err)
{
	return cli_print_json(json_incref(line), err);
}

static int run(struct cli *cli, struct error *err)
{
	uint64_t scoped;

	if (cli_flag(cli, "by-hand") ? cli_flag(cli, "format") : cli_flag(cli, "for"))
		return error_set(err, "--for goes only with --by-hand, and --format only without it");
	if (cli_flag(cli, "by-hand"))
		return cli_query(cli, "export", "list", print_line, NULL, err);
	if (cli->json)
		return error_set(err, "an export has one form, which `bloomgate load` reads; leave out --json, or give "
				      "--by-hand");

	const struct list *list = cli_view(cli, err) ? view_require(cli->admin.view, cli->arguments[0], err) : NULL;

	if (!list || export_survey(cli->admin.view, list, &scoped, err) < 0)
		return -1;
	if (scoped)
		cli_say("warning: this leaves out %s listing%s for a mailbox or domain; give --by-hand to save those",
			format_count(scoped).text, scoped == 1 ? "" : "s");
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
		"That leaves out reasons, authors, expiry times and listings for one mailbox or domain, and it fails "
		"if a "
		"load would give other verdicts. With --by-hand it prints each listing in force whole, as a line of "
		"JSON "
		"for `import listings`, and not the feed.",
	.options =
		(const struct cli_option[]){
			{ "format", 0, "NAME",
			  "plain (one entry a line), csv or access (a map for Postfix or Sendmail)" },
			{ "by-hand", 0, NULL, "save the listings made by hand, with all that is known of them" },
			{ "for", 0, "SCOPE",
			  "with --by-hand, only those for this mailbox, or this domain and its mailboxes" },
			{ 0 },
		},
	.examples = "bloomgate export spam | zstd >spam.txt.zst\n"
		    "bloomgate export local --by-hand >local.jsonl\n"
		    "bloomgate export local --format access >sender_access\n"
		    "bloomgate export spam | ssh mx2 bloomgate load spam -\n",
	.run = run,
};
