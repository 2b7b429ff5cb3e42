#include "tools/cli/audit/trail.h"

struct printer {
	const struct cli *cli;
	bool incomplete;
};

static void say_where_it_is(const json_t *answer)
{
	const char *reference = json_get_text(answer, "reference").data, *time = json_get_text(answer, "time").data;
	struct slice host = json_get_text(answer, "host");

	if (host.len) {
		cli_print("%s was given at %s by the host %s, which has its record. There, run:", reference, time,
			  host.data);
		cli_print("  bloomgate why %s", reference);
		return;
	}
	cli_print("%s was given at %s, but %s.", reference, time,
		  json_get_flag(answer, "elsewhere") ? "not by this host or one that it has heard of: check the "
						       "spelling, or ask the other mail hosts"
		  : json_get_flag(answer, "expired")
			  ? "its record has expired: see keep under [audit]"
			  : "it has no record: it was mistyped, erased, dropped for max-size, or lost to a full disk");
}

static int show(void *context, json_t *answer, struct error *err)
{
	struct printer *printer = context;
	const json_t *lists = json_object_get(answer, "lists"), *record = json_object_get(answer, "record");
	const char *asked = printer->cli->arguments[0];

	if (!record && !cli_value(printer->cli, "as") && !strpbrk(asked, "@.<:"))
		cli_say("'%s' is neither a reference nor an address, so it is taken for a domain", asked);
	if (json_is_null(record) && !printer->cli->json)
		say_where_it_is(answer);
	else if ((printer->cli->json ? cli_print_json(json_incref(answer), err)
				     : why_print(answer, env_now(env_system()), err)) < 0)
		return -1;
	for (size_t i = 0; i <= json_array_size(lists); i++) {
		struct slice failure = json_get_text(i ? json_array_get(lists, i - 1) : answer, "error");

		if (failure.len)
			cli_say("the answer is incomplete: %s", failure.data);
		printer->incomplete |= failure.len > 0;
	}
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	struct printer printer = { cli };
	int status = trail_query(cli, query_why, show, &printer, err);

	return status >= 0 && printer.incomplete ? CLI_FAILED : status;
}

const struct command command_why = {
	.name = "why",
	.arguments = "ADDRESS|REFERENCE",
	.summary = "explain a verdict, and say how to undo it",
	.description =
		"Shows the entry that decides, who or which load put it there, when and why, its history and the "
		"latest verdicts, and ends with the command that would undo the listing.\n"
		"Give an address, a domain, a client's IP address, or the reference from a bounce, a header or the "
		"log. It answers for "
		"addresses that are delisted, excepted or expired too. The exit status is 1 if nothing is known.",
	.options =
		(const struct cli_option[]){
			{ "as", 0, "ROLE",
			  "what the value is: envelope (default), headers, recipient, client, helo or login" },
			{ "for", 0, "SCOPE", "the recipient or its domain, whose own listings then count too" },
			{ 0 },
		},
	.examples = "bloomgate why ann@spam.example\n"
		    "bloomgate why 1JTQ4W8M2KD-2F3KQ1Z\n",
	.run = run,
};
