/* add, remove, except and forget: one operation under four verbs. */
#include "base/units.h"
#include "blocklist/operations/section.h"
#include "tools/cli/cli.h"

static void warn_of_surprises(const char *verb, const char *list, const json_t *result)
{
	const char *entry = json_get_text(result, "entry").data;
	struct slice wider = json_get_text(result, "still_matched_by");

	if (!json_get_flag(result, "changed"))
		cli_say("%s stays an exception in %s, which remove never cancels; to withdraw it: bloomgate forget %s "
			"%s",
			entry, list, list, entry);
	else if (strcmp(verb, "forget") == 0 && !json_get_text(result, "before").len)
		cli_say("nothing said by hand of %s was in force in %s", entry, list);
	if (wider.len && strcmp(verb, "remove") == 0)
		cli_say("%s still matches %s, through the entry %s; to let it pass: bloomgate except %s %s", list,
			entry, wider.data, list, entry);
	else if (wider.len)
		cli_say("%s now matches %s, through the entry %s", list, entry, wider.data);
}

static int show(const struct cli *cli, const char *done, json_t *reply, struct error *err)
{
	const char *verb = cli->command->name, *list = cli->arguments[0];
	struct slice expires = json_get_text(reply, "expires");
	json_t *results = json_object_get(reply, "entries"), *result;
	size_t i;

	json_array_foreach(results, i, result) {
		if (cli->json) {
			json_object_update_new(result, json_pack("{s:s, s:s, s:O, s:O}", "list", list, "verb", verb,
								 "action", json_object_get(reply, "action"), "expires",
								 json_object_get(reply, "expires")));
			if (cli_print_json(json_incref(result), err) < 0)
				return -1;
		} else if (json_get_flag(result, "changed")) {
			cli_print("%s (%s): %s %s%s%s", list, json_get_text(reply, "action").data, done,
				  json_get_text(result, "entry").data, expires.len ? " until " : "", expires.data);
		}
		warn_of_surprises(verb, list, result);
	}
	return 0;
}

static int add_entries(const struct cli *cli, json_t *entries, struct error *err)
{
	for (int i = 1; i < cli->argument_count; i++) {
		struct entry entry;

		if (listing_parse_entry(slice_of(cli->arguments[i]), &entry, err) < 0)
			return -1;
		if (json_array_append_new(entries, json_text(entry_slice(&entry))) < 0)
			return error_no_memory(err);
	}
	return 0;
}

static json_t *make_request(const struct cli *cli, json_t *entries, uint64_t lifetime)
{
	return json_pack("{s:s, s:s, s:O, s:o, s:o*, s:b, s:b, s:o*}", "op", cli->command->name, "list",
			 cli->arguments[0], "entries", entries, "reason", json_text(slice_of(cli_value(cli, "reason"))),
			 "expires_in", cli_flag(cli, "expires") ? json_integer((json_int_t)lifetime) : NULL, "create",
			 cli_flag(cli, "create"), "allow_wide", cli_flag(cli, "allow-wide"), "section",
			 section_json(cli->admin.config, cli->arguments[0]));
}

static int change(struct cli *cli, const char *done, struct error *err)
{
	AUTO(json_decrefp) json_t *entries = json_array(), *reply = NULL;
	uint64_t lifetime = 0;

	if (list_name_check(slice_of(cli->arguments[0]), err) < 0 ||
	    cli_number(cli, "expires", parse_duration, &lifetime, err) < 0 ||
	    listing_check_reason(slice_of(cli_value(cli, "reason")), err) < 0 || add_entries(cli, entries, err) < 0 ||
	    admin_configure(&cli->admin, err) < 0 ||
	    admin_operate(&cli->admin, make_request(cli, entries, lifetime), &reply, err) < 0)
		return -1;
	return show(cli, done, reply, err);
}

static int run_add(struct cli *cli, struct error *err)
{
	return change(cli, "added", err);
}

static int run_remove(struct cli *cli, struct error *err)
{
	return change(cli, "removed", err);
}

static int run_except(struct cli *cli, struct error *err)
{
	return change(cli, "made an exception of", err);
}

static int run_forget(struct cli *cli, struct error *err)
{
	return change(cli, "forgot", err);
}

/* Each verb takes those from its own on. */
static const struct cli_option options[] = {
	{ "allow-wide", 0, NULL, "take an entry that blocks a great deal, such as gmail.com" },
	{ "expires", 0, "TIME", "withdraw it after that long: a number and s, m, h, d or w" },
	{ "create", 0, NULL, "start the list if there is none of that name" },
	{ "reason", 0, "TEXT", "why; kept with the change, and shown by `why`" },
	{ 0 },
};

const struct command command_add = {
	.name = "add",
	.arguments = "LIST ENTRY...",
	.summary = "list entries by hand",
	.description =
		"Lists entries by hand. That outranks the feed and outlives every load.\n"
		"An entry is user@example.com, @example.com (that domain only), example.com (with its subdomains), "
		".example.com (its subdomains only) or user@ (anywhere). The list must exist, be configured, or be "
		"`local` or `allow`; otherwise give --create.",
	.options = options,
	.examples = "bloomgate add local ann@spam.example --reason 'ticket 4711' --expires 30d\n"
		    "bloomgate add allow partner.example\n",
	.run = run_add,
};

const struct command command_except = {
	.name = "except",
	.arguments = "LIST ENTRY...",
	.summary = "let entries pass a list, though a wider entry matches",
	.description =
		"Makes an exception by hand. It ends the search in its own list, and does nothing to the others.",
	.options = options + 1,
	.examples = "bloomgate except spam friend@spam.example --reason 'a customer'\n",
	.run = run_except,
};

const struct command command_remove = {
	.name = "remove",
	.arguments = "LIST ENTRY...",
	.summary = "delist entries, whatever the feed says now or later",
	.description =
		"Delists exactly those entries, even if nothing lists them yet, and says so if a wider one still "
		"matches. It never cancels an exception.",
	.options = options + 2,
	.examples = "bloomgate remove spam ann@spam.example --reason 'account recovered'\n",
	.run = run_remove,
};

const struct command command_forget = {
	.name = "forget",
	.arguments = "LIST ENTRY...",
	.summary = "withdraw an add, remove or except",
	.description =
		"Withdraws what was said of the entries by hand, so that the feed decides again. Their history stays.",
	.options = options + 3,
	.examples = "bloomgate forget spam ann@spam.example\n",
	.run = run_forget,
};
