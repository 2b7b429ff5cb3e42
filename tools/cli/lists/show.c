#include "blocklist/state/lists/feed_text.h"
#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "ENTRY", "entry" },
	{ "STATE", "state" },
	{ "FOR", "for" },
	{ "HITS", "hits", format_count },
	{ "LAST HIT", "last_hit" },
	{ "AUTHOR", "author" },
	{ "EXPIRES", "expires" },
	{ "REASON", "reason" },
	{ 0 },
};

static int add_row(void *context, json_t *row, struct error *err)
{
	struct text_table *table = context;

	if (!table->json && json_get_text(row, "do").len)
		json_object_set_new(
			row, "state",
			json_sprintf("%s: %s", json_get_text(row, "state").data, json_get_text(row, "do").data));
	return table_add_object(table, row, err);
}

static int say_what_is_missing(const struct view *view, const char *name, struct error *err)
{
	const struct list *list = view_find(view, name);
	uint64_t missing = 0;

	if (list && feed_text_missing(view, list, &missing, err) < 0)
		return -1;
	if (missing)
		cli_say("%s %s no text, only a digest, and %s not shown; a load with --text yes keeps the text",
			format_count(missing).text, missing == 1 ? "entry has" : "entries have",
			missing == 1 ? "is" : "are");
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	struct text_table table = { columns, cli->json };
	int found = table_finish(&table, cli_query(cli, "show", "list search", add_row, &table, err), err);

	if (found < 0 || (!cli_flag(cli, "by-hand") && !cli_flag(cli, "for") &&
			  say_what_is_missing(cli->admin.view, cli->arguments[0], err) < 0))
		return -1;
	return found;
}

const struct command command_show = {
	.name = "show",
	.arguments = "LIST [TEXT]",
	.summary = "show a list's entries, and how much mail each has matched",
	.description =
		"Shows the entries of the feed and those made by hand, in order, and then the listings for single "
		"mailboxes and domains. With TEXT, it shows only the entries that contain it.\n"
		"A feed keeps its text if it has up to a million entries, or was loaded with --text yes. Hits count "
		"this host's mail, or with --unused that of every host of the fleet, and not `check`.",
	.options =
		(const struct cli_option[]){
			{ "by-hand", 0, NULL, "only what was added, removed or excepted by hand" },
			{ "unused", 0, "TIME", "only entries that have matched no mail for that long, such as 90d" },
			{ "for", 0, "SCOPE", "only listings for this mailbox, or this domain and its mailboxes" },
			{ "limit", 'n', "N", "only the first N" },
			{ 0 },
		},
	.examples = "bloomgate show spam example.com\n"
		    "bloomgate show local --unused 90d\n",
	.run = run,
};
