#include "tools/cli/audit/trail.h"

static void say_where_it_is(const struct whereabouts *away)
{
	const struct reference reference = reference_format(away->id);
	const struct formatted time = format_moment(away->id.time);

	if (away->host.len && away->unanswered) {
		cli_print("%s was given at %s by the host %s, which cannot be asked now. There, run:", reference.text,
			  time.text, away->host.data);
		cli_print("  bloomgate why %s", reference.text);
		return;
	}
	cli_print("%s was given at %s, but %s.", reference.text, time.text,
		  away->elsewhere && !away->host.len
			  ? "not by this host or one that it has heard of: check the spelling, or ask the "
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

static int print_all(const struct explanation *explanation, struct error *err)
{
	for (; explanation; explanation = explanation->next) {
		if (explanation->whereabouts)
			say_where_it_is(explanation->whereabouts);
		else if (why_print(explanation, env_now(env_system()), err) < 0)
			return -1;
		if (explanation->next)
			putchar('\n');
	}
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(request_close) struct request request = { 0 };
	AUTO(explanation_free) struct explanation explanation = { 0 };
	AUTO(json_decrefp) json_t *parameters = NULL;
	bool incomplete = false;

	if (trail_parameters(cli, &parameters, err) < 0 ||
	    json_merge(parameters,
		       json_pack("{ss? ss?}", "dir", cli_value(cli, "dir"), "config", cli_value(cli, "config")),
		       err) < 0 ||
	    trail_drain(cli, err) < 0 || cli_open(cli, "why", json_incref(parameters), &request, err) < 0)
		return -1;

	int found = why_explain(&request, &explanation, err);

	if (found < 0 && err->code == ENOENT && explanation.kind == QUERY_QUEUE_ID) {
		cli_say("%s", err->text);
		return CLI_NOTHING_FOUND;
	}
	if (found < 0 ||
	    (cli->json ? cli_print_json(json_with(explanation_json(&explanation), json_incref(request.reply)), err)
		       : print_all(&explanation, err)) < 0)
		return -1;
	cli_say_missing(request.reply);
	for (const struct explanation *each = &explanation; each; each = each->next) {
		incomplete |= say_if_incomplete(each->error);
		for (const struct list_report *report = each->lists; report; report = report->next)
			incomplete |= say_if_incomplete(report->error);
	}
	return incomplete ? CLI_FAILED : found ? CLI_DONE : CLI_NOTHING_FOUND;
}

const struct command command_why = {
	.name = "why",
	.arguments = "WHAT",
	.summary = "explain a verdict, and say how to change it",
	.description =
		"Shows the entry that decides, who or which load put it there, when and why, its history and the "
		"latest verdicts, and ends with the command that would let such mail through, or block it.\n"
		"WHAT is an address, a domain, a client's IP address, a queue ID, or any text that holds references, "
		"such as a "
		"bounce. With - it is read from standard input. It answers for "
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
