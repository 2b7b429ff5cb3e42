#include "tools/cli/audit/trail.h"

static void say_where_it_is(const struct whereabouts *away)
{
	const struct reference reference = reference_format(away->id);
	const struct formatted time = format_moment(away->id.time);

	if (away->host.len) {
		cli_print("%s was given at %s by the host %s, which has its record. There, run:", reference.text,
			  time.text, away->host.data);
		cli_print("  bloomgate why %s", reference.text);
		return;
	}
	cli_print("%s was given at %s, but %s.", reference.text, time.text,
		  away->elsewhere ? "not by this host or one that it has heard of: check the spelling, or ask the "
				    "other mail hosts"
		  : away->expired
			  ? "its record has expired: see keep under [audit]"
			  : "it has no record: it was mistyped, erased, dropped for max-size, or lost to a full disk");
}

static bool say_if_incomplete(struct slice failure)
{
	if (failure.len)
		cli_say("the answer is incomplete: %s", failure.data);
	return failure.len;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(request_close) struct request request = { 0 };
	AUTO(explanation_free) struct explanation explanation = { 0 };
	json_t *parameters = cli_parameters(cli, "query");
	const char *asked = cli->arguments[0];
	int found;

	json_object_update_new(
		parameters, json_pack("{ss? ss?}", "dir", cli_value(cli, "dir"), "config", cli_value(cli, "config")));
	if (trail_drain(cli, err) < 0 || cli_open(cli, "why", parameters, &request, err) < 0 ||
	    (found = why_explain(&request, &explanation, err)) < 0)
		return -1;
	if (!explanation.record && !explanation.whereabouts && !cli_value(cli, "as") && !strpbrk(asked, "@.<:"))
		cli_say("'%s' is neither a reference nor an address, so it is taken for a domain", asked);
	if (explanation.whereabouts && !cli->json)
		say_where_it_is(explanation.whereabouts);
	else if ((cli->json ? cli_print_json(explanation_json(&explanation), err)
			    : why_print(&explanation, env_now(env_system()), err)) < 0)
		return -1;

	bool incomplete = say_if_incomplete(explanation.error);

	for (const struct list_report *report = explanation.lists; report; report = report->next)
		incomplete |= say_if_incomplete(report->error);
	return incomplete ? CLI_FAILED : found ? CLI_DONE : CLI_NOTHING_FOUND;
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
			  "what the value is: envelope (default), from, headers, recipient, client, helo or login" },
			{ "for", 0, "SCOPE", "the recipient or its domain, whose own listings then count too" },
			{ 0 },
		},
	.examples = "bloomgate why ann@spam.example\n"
		    "bloomgate why 1JTQ4W8M2KD-2F3KQ1Z\n",
	.run = run,
};
