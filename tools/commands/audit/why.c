#include "base/text.h"
#include "base/units.h"
#include "blocklist/explain/explain.h"
#include "blocklist/fleet/hosts.h"
#include "tools/commands/audit/trail.h"
#include "tools/commands/audit/why_text.h"

struct advice {
	const struct cli *cli;
	json_t *commands;
	bool failed;
};

/* The command repeats --dir and --config, so that it acts on the lists that were asked about. */
static void advise(struct advice *advice, const char *verb, const json_t *row, struct slice entry, json_t *purpose)
{
	static const char *const inherited[] = { "dir", "config" };
	struct buf line = { 0 };

	buf_append_string(&line, "bloomgate ");
	for (size_t i = 0; i < COUNT_OF(inherited); i++) {
		if (!cli_flag(advice->cli, inherited[i]))
			continue;
		buf_printf(&line, "--%s ", inherited[i]);
		text_shell_word(&line, slice_of(cli_value(advice->cli, inherited[i])));
		buf_append_char(&line, ' ');
	}
	buf_printf(&line, "%s %s %s", verb, json_get_text(row, "list").data, entry.data[0] == '-' ? "-- " : "");
	text_shell_word(&line, entry);
	advice->failed |= json_array_append_new(advice->commands, json_pack("{so so}", "purpose", purpose, "command",
									    json_text(buf_slice(&line)))) < 0 ||
			  line.failed;
	buf_free(&line);
}

static void advise_on_listed(struct advice *advice, const json_t *row, struct slice address)
{
	struct slice entry = json_get_text(row, "entry");
	const char *list = json_get_text(row, "list").data;
	struct entry own;

	if (!entry_parse(address, &own) && !slice_equal(entry_slice(&own), entry) &&
	    !slice_is_word(json_get_text(row, "action"), "allow"))
		advise(advice, "except", row, entry_slice(&own),
		       json_sprintf("let only %s pass the list %s", own.text, list));
	advise(advice, "remove", row, entry, json_sprintf("undo the listing in %s", list));
}

static void advise_on_passing(struct advice *advice, const json_t *row)
{
	const json_t *listing;
	size_t i;

	json_array_foreach(json_object_get(row, "history"), i, listing) {
		bool removed = slice_is_word(json_get_text(listing, "verb"), "remove");

		if (slice_is_word(json_get_text(listing, "state"), "in force") &&
		    (removed || json_equal(listing, json_object_get(row, "listing"))))
			advise(advice, "forget", row, json_get_text(listing, "entry"),
			       json_sprintf("undo the %s in %s", removed ? "delisting" : "exception",
					    json_get_text(row, "list").data));
	}
}

/* The command that undoes the deciding listing comes last. */
static int add_commands(const struct cli *cli, json_t *answer, struct error *err)
{
	struct advice advice = { cli, json_array() };
	const json_t *row, *deciding = NULL;
	size_t i;

	json_array_foreach(json_object_get(answer, "lists"), i, row) {
		if (!slice_is_word(json_get_text(row, "state"), "listed"))
			advise_on_passing(&advice, row);
		else if (slice_equal(json_get_text(row, "list"), json_get_text(answer, "list")))
			deciding = row;
		else
			advise_on_listed(&advice, row, json_get_text(answer, "address"));
	}
	if (deciding)
		advise_on_listed(&advice, deciding, json_get_text(answer, "address"));
	return json_object_set_new(answer, "commands", advice.commands) < 0 || advice.failed ? error_no_memory(err) : 0;
}

static int status_of(const json_t *answer)
{
	const json_t *lists = json_object_get(answer, "lists");
	bool found = json_object_get(answer, "record") || json_array_size(lists) ||
		     json_array_size(json_object_get(answer, "sent")) ||
		     json_array_size(json_object_get(answer, "received"));
	int status = found ? CLI_DONE : CLI_NOTHING_FOUND;

	for (size_t i = 0; i <= json_array_size(lists); i++) {
		struct slice failure = json_get_text(i ? json_array_get(lists, i - 1) : answer, "error");

		if (failure.len) {
			cli_say("the answer is incomplete: %s", failure.data);
			status = CLI_FAILED;
		}
	}
	return status;
}

static int show(const struct cli *cli, const struct view *view, json_t *answer, struct error *err)
{
	int status = add_commands(cli, answer, err);

	if (status == 0)
		status = cli->json ? cli_print_json(json_incref(answer), err)
				   : why_print(answer, env_now(view->env), err);
	if (status == 0)
		status = status_of(answer);
	json_decref(answer);
	return status;
}

static int say_where_it_is(const struct cli *cli, const struct view *view, struct audit_id id, struct error *err)
{
	struct reference reference = reference_format(id);
	struct formatted time = format_moment(id.time);
	bool elsewhere = id.host != audit_host(view->store);
	struct buf host = { 0 };
	int known = elsewhere ? fleet_host_name(view->store, id.host, &host, err) : 0;
	int status = known < 0 ? -1 : CLI_NOTHING_FOUND;

	if (status >= 0 && cli->json) {
		if (cli_print_json(json_pack("{ss ss sn sb so}", "reference", reference.text, "time", time.text,
					     "record", "elsewhere", elsewhere, "host",
					     known ? json_text(buf_slice(&host)) : json_null()),
				   err) < 0)
			status = -1;
	} else if (known > 0) {
		cli_print("%s was given at %s by the host %s, which has its record. There, run:", reference.text,
			  time.text, buf_string(&host));
		cli_print("  bloomgate why %s", reference.text);
	} else if (status >= 0) {
		cli_print("%s was given at %s, but %s.", reference.text, time.text,
			  elsewhere ? "not by this host or one that it has heard of: check the spelling, or ask the "
				      "other mail hosts"
			  : id.time + view->config->audit_keep < env_now(view->env)
				  ? "its record has expired: see keep under [audit]"
				  : "it has no record: it was mistyped, erased, dropped for max-size, or lost to a "
				    "full disk");
	}
	buf_free(&host);
	return status;
}

static int explain_reference(const struct cli *cli, const struct view *view, struct audit_id id, struct error *err)
{
	struct audit_record record;
	struct buf room = { 0 };
	json_t *answer;
	int status = audit_find(view->store, id, &room, &record, err);

	if (status == 0)
		status = say_where_it_is(cli, view, id, err);
	else if (status > 0)
		status = explain_record(view, &record, &answer, err) < 0 ? -1 : show(cli, view, answer, err);
	buf_free(&room);
	return status;
}

/* The whole line of a bounce, a header or a log may be pasted. */
static bool find_reference(struct slice text, struct audit_id *id_r)
{
	struct slice word;
	bool announced = false;

	if (reference_parse(slice_trim(text), id_r))
		return true;
	while (slice_next_word(&text, " \t\r\n()=;", &word)) {
		if (announced && reference_parse(word, id_r))
			return true;
		announced = slice_is_word(word, "ref");
	}
	return false;
}

static int explain(struct cli *cli, const struct view *view, struct error *err)
{
	struct audit_id id;
	json_t *answer;

	if (find_reference(slice_of(cli->arguments[0]), &id))
		return explain_reference(cli, view, id, err);
	if (!strpbrk(cli->arguments[0], "@.<"))
		cli_say("'%s' is neither a reference nor an address, so it is taken for a domain", cli->arguments[0]);
	return explain_address(view, cli->arguments[0], &answer, err) < 0 ? -1 : show(cli, view, answer, err);
}

static int run(struct cli *cli, struct error *err)
{
	return trail_read(cli, explain, err);
}

const struct command command_why = {
	.name = "why",
	.arguments = "ADDRESS|REFERENCE",
	.min_arguments = 1,
	.max_arguments = 1,
	.summary = "explain a verdict, and say how to undo it",
	.description =
		"Shows the entry that decides, who or which load put it there, when and why, its history and the "
		"latest verdicts, and ends with the command that would undo the listing.\n"
		"Give an address, a domain, or the reference from a bounce, a header or the log. It answers for "
		"addresses that are delisted, excepted or expired too. The exit status is 1 if nothing is known.",
	.examples = "bloomgate why ann@spam.example\n"
		    "bloomgate why 1JTQ4W8M2KD-2F3KQ1Z\n",
	.run = run,
};
