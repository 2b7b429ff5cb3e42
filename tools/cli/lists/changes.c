/* changes and undo. */
#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "ID", "id" },           { "TIME", "time" },
	{ "AUTHOR", "author" },   { "HOST", "host" },
	{ "COMMAND", "command" }, { "LIST", "list" },
	{ "ENTRIES", "what" },    { "FOR", "for" },
	{ "REASON", "reason" },   { 0 },
};

static int add_row(void *context, json_t *row, struct error *err)
{
	struct text_table *table = context;
	uint64_t entries = json_get_count(row, "entries");
	const char *first = json_get_text(row, "entry").data;

	if (table->json)
		return table_add_object(table, row, err);
	json_object_set_new(row, "id", json_sprintf("%ju", (uintmax_t)json_get_count(row, "id")));
	if (*first && entries > 1)
		json_object_set_new(row, "what", json_sprintf("%s and %s more", first, format_count(entries - 1).text));
	else if (entries)
		json_object_set_new(row, "what", json_string(*first ? first : format_count(entries).text));
	return table_add_object(table, row, err);
}

static int run_changes(struct cli *cli, struct error *err)
{
	struct text_table table = { columns, cli->json };

	return table_finish(&table, cli_query(cli, "changes", "", add_row, &table, err), err);
}

static int run_undo(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;
	uint64_t id = 0;

	if (cli->argument_count && (parse_count(cli->arguments[0], &id, err) < 0 || !id || id > INT64_MAX))
		return error_set(err, "there is no change '%s'; `bloomgate changes` shows each with its id",
				 cli->arguments[0]);
	if (cli_operate(cli, "undo", "id", &reply, err) < 0)
		return -1;
	if (cli->json)
		return cli_print_json(json_incref(reply), err);
	cli_print("%s: undid change %ju (%s)", json_get_text(reply, "list").data,
		  (uintmax_t)json_get_count(reply, "undid"), json_get_text(reply, "undid_command").data);
	return CLI_DONE;
}

const struct command command_changes = {
	.name = "changes",
	.summary = "show who changed the lists, newest first",
	.description =
		"Shows each change to a list: listings made by hand, here or on another host of the fleet, and this "
		"host's loads, rollbacks, pauses and drops. Each host numbers the changes for itself.",
	.options =
		(const struct cli_option[]){
			{ "list", 0, "LIST", "only changes to this list" },
			{ "author", 0, "NAME", "only those by this user, token or --author" },
			{ "search", 0, "TEXT", "only those to an entry that contains this" },
			{ "for", 0, "SCOPE", "only those for this mailbox, or this domain and its mailboxes" },
			{ "since", 0, "TIME", "only from then on: 7d (ago), 2026-05-03 or 2026-05-03T12:00:00Z" },
			{ "limit", 'n', "N", "only the newest N" },
			{ 0 },
		},
	.examples = "bloomgate changes --since 1d\n"
		    "bloomgate changes --list spam -n 20\n",
	.run = run_changes,
};

const struct command command_undo = {
	.name = "undo",
	.arguments = "[ID]",
	.summary = "reverse a change, by default your last",
	.description =
		"Puts back what each entry was before that change, with its reason and expiry. That is a new change, "
		"which "
		"can be undone too. To undo a load is to roll it back.\n"
		"If a later change touched the same entries, it stops and names that change. A drop "
		"cannot be undone.",
	.options =
		(const struct cli_option[]){
			{ "force", 0, NULL, "even if that overwrites later changes" },
			{ 0 },
		},
	.examples = "bloomgate undo\n"
		    "bloomgate undo 4711\n",
	.run = run_undo,
};
