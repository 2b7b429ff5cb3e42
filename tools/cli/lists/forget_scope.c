#include "base/units.h"
#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;
	bool dry_run = cli_flag(cli, "dry-run");
	json_t *row;
	size_t i;

	if (cli_operate(cli, "forget-scope", "for", &reply, err) < 0)
		return -1;
	json_array_foreach(json_object_get(reply, "lists"), i, row) {
		uint64_t count = json_get_count(row, "entries");

		if (!cli->json)
			cli_print("%s: %s %s listing%s for %s", json_get_text(row, "list").data,
				  dry_run ? "would forget" : "forgot", format_count(count).text, count == 1 ? "" : "s",
				  json_get_text(row, "for").data);
		else if (cli_print_json(json_incref(row), err) < 0)
			return -1;
	}
	if (!i)
		cli_say("no list has a listing in force for %s", cli->arguments[0]);
	json_array_foreach(json_object_get(reply, "tokens"), i, row) {
		const char *name = json_get_string(row, "name"), *scope = json_get_string(row, "for");

		if (!cli->json)
			cli_print("%s the token %s, for %s", dry_run ? "would revoke" : "revoked", name, scope);
		else if (cli_print_json(json_pack("{sn ss si sn ss}", "list", "for", scope, "entries", 0, "change",
						  "token", name),
					err) < 0)
			return -1;
	}
	return CLI_DONE;
}

const struct command command_forget_scope = {
	.name = "forget-scope",
	.arguments = "SCOPE",
	.summary = "withdraw every listing and token of a mailbox or domain",
	.description =
		"Forgets, in every list, what was added, removed or excepted with --for that mailbox, or that domain "
		"or any of its mailboxes. Each list gets one change, which `undo` can reverse.\n"
		"It also revokes their tokens, and names them. No `undo` brings a token back.",
	.options =
		(const struct cli_option[]){
			{ "dry-run", 0, NULL, "count the listings and name the tokens, but change nothing" },
			{ "reason", 0, "TEXT", "why; kept with the change" },
			{ "author", 0, "NAME", "who asked for it; recorded beside the caller" },
			{ 0 },
		},
	.examples = "bloomgate forget-scope example.org --reason 'the customer has left'\n",
	.run = run,
};
