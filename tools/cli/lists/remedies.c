/* let-through and block. */
#include "tools/cli/audit/trail.h"

static void print_reply(const json_t *reply)
{
	const json_t *item;
	size_t i;

	json_array_foreach(json_object_get(reply, "changes"), i, item)
		cli_print("%s: %s %s%s%s%s%s", json_get_string(item, "list"), json_get_string(item, "verb"),
			  json_get_string(item, "entry"), json_get_string(item, "for") ? " for " : "",
			  json_get_text(item, "for").data, json_get_string(reply, "expires") ? " until " : "",
			  json_get_text(reply, "expires").data);
	cli_print("%s", json_get_string(reply, "message"));
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *parameters = NULL, *reply = NULL;
	const json_t *note;
	size_t i;

	if (trail_parameters(cli, &parameters, err) < 0 ||
	    admin_operate(&cli->admin, cli->command->name, json_incref(parameters), &reply, err) < 0 ||
	    (cli->json && cli_print_json(json_incref(reply), err) < 0))
		return -1;
	if (!json_get_flag(reply, "done")) {
		cli_say("nothing was changed. %s%s", json_get_text(reply, "message").data,
			json_says(reply, "needs", "domain")       ? " For that, give --domain."
			: json_says(reply, "needs", "allow_wide") ? " If that is meant, give --allow-wide."
								  : "");
		return CLI_FAILED;
	}
	if (!cli->json)
		print_reply(reply);
	json_array_foreach(json_object_get(reply, "notes"), i, note)
		cli_say("%s%s", json_string_value(note),
			!i && json_says(reply, "suggests", "domain") ? " For that, give --domain." : "");
	if (json_get_string(reply, "wide") && !cli_flag(cli, "allow-wide"))
		cli_say("warning: that covers %s", json_get_string(reply, "wide"));
	return CLI_DONE;
}

/* `let-through` takes all but the first. */
static const struct cli_option options[] = {
	{ "allow-wide", 0, NULL, "block it although it covers a great deal, as gmail.com or a shared address does" },
	{ "for", 0, "SCOPE", "only for mail to this mailbox or domain" },
	{ "domain", 0, NULL, "take the sender's registered domain, for an address that changes with each mail" },
	{ "reason", 0, "TEXT", "why; kept with the change, and shown by `why`" },
	{ "author", 0, "NAME", "who asked for it; recorded beside the caller" },
	{ "expires", 0, "TIME", "put all back as it was after that long, such as 7d, or at that date" },
	{ "dry-run", 0, NULL, "say what would be changed, and change nothing" },
	{ 0 },
};

#define WHAT \
	"WHAT is a reference or a text that holds one, a queue ID, an address, a domain, an IP address or a network. " \
	"With - " \
	"it is read from standard input, where a whole message stands for its From address.\n" \
	"It makes one change, which `undo` reverses. If that would not have the effect, it changes nothing, names " \
	"what is " \
	"in the way and exits with 2."

const struct command command_let_through = {
	.name = "let-through",
	.arguments = "WHAT",
	.summary = "make a mail, and its sender's next one, pass",
	.description =
		"Makes an exception in each list that stops the mail's client, HELO name, sender or header. A bounce "
		"stands for the reference in it.\n" WHAT,
	.options = options + 1,
	.examples = "bloomgate let-through 1K3EG3DBBVW-074GF96 --for bob@example.org\n"
		    "bloomgate let-through news@mail.shop.example --domain --expires 30d\n",
	.run = run,
};

const struct command command_block = {
	.name = "block",
	.arguments = "WHAT",
	.summary = "refuse a sender's mail",
	.description =
		"Lists a sender in `local`, or a client in `local-clients`. A reference stands for the mail's From "
		"address if that was seen, and else for its envelope sender.\n" WHAT,
	.options = options,
	.examples = "bloomgate block ann@spam.example --for bob@example.org --reason 'ticket 4711'\n"
		    "bloomgate block 203.0.113.0/24 --expires 7d\n",
	.run = run,
};
