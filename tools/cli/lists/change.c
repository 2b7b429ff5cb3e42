/* add, remove, except and forget: one operation under four verbs. */
#include <malloc.h>

#include "base/units.h"
#include "base/words.h"
#include "blocklist/service/core/request.h"
#include "blocklist/service/core/section.h"
#include "tools/cli/lists/given.h"
#include "tools/cli/lists/given_table.h"

struct sending {
	struct cli *cli;
	const char *done;
	json_t *request, *entries;
	size_t bytes;
	bool is_table;
	uint64_t sent, changed;
};

static void warn_of_surprises(const char *verb, const char *list, const json_t *result)
{
	const char *entry = json_get_text(result, "entry").data, *scope = json_get_text(result, "for").data;
	const char *option = *scope ? " --for " : "";
	struct slice wider = json_get_text(result, "still_matched_by");
	const json_t *overruled = json_object_get(result, "overruled_by");
	bool excepted = json_says(result, "before", "except"), adds = strcmp(verb, "add") == 0;

	if (excepted && strcmp(verb, "remove") == 0)
		cli_say("%s stays an exception in %s, which remove never cancels; to withdraw it: bloomgate forget %s "
			"%s%s%s",
			entry, list, list, entry, option, scope);
	else if (adds && json_get_flag(result, "changed") && (excepted || json_get_flag(result, "excepted_in_feed")))
		cli_say("that replaces the exception%s for %s in %s; to bring it back: bloomgate undo",
			excepted ? "" : " that the feed makes", entry, list);
	if (wider.len && strcmp(verb, "remove") == 0)
		cli_say("%s still matches %s, through the entry %s; to let it pass: bloomgate except %s %s", list,
			entry, wider.data, list, entry);
	else if (wider.len && json_get_text(result, "before").len)
		cli_say("%s now matches %s, through the entry %s", list, entry, wider.data);
	else if (wider.len)
		cli_say("%s still matches %s, through the entry %s", list, entry, wider.data);
	else if (overruled)
		cli_say("warning: %s", json_get_text(overruled, "message").data);
}

static void print_result(const struct sending *sending, const json_t *reply, const json_t *result)
{
	const char *verb = sending->cli->command->name, *list = json_get_text(reply, "list").data;
	const char *action = json_get_text(reply, "action").data, *expires = json_get_text(reply, "expires").data;
	const char *entry = json_get_text(result, "entry").data, *scope = json_get_text(result, "for").data;
	const char *for_whom = *scope ? " for " : "";

	if (strcmp(verb, "forget") == 0 && !json_get_text(result, "before").len)
		cli_say("nothing said by hand of %s%s%s was in force in %s", entry, for_whom, scope, list);
	else if (sending->cli->json)
		return;
	else if (json_get_flag(result, "changed"))
		cli_print("%s (%s): %s %s%s%s%s%s", list, action, sending->done, entry, for_whom, scope,
			  *expires ? " until " : "", expires);
	else if (strcmp(verb, "remove") != 0 || !json_says(result, "before", "except"))
		cli_print("%s (%s): unchanged; had already %s %s%s%s", list, action, sending->done, entry, for_whom,
			  scope);
}

static int show(struct sending *sending, json_t *reply, struct error *err)
{
	const char *verb = sending->cli->command->name, *list = json_get_text(reply, "list").data;
	json_t *results = json_object_get(reply, "entries"), *result;
	size_t i;

	if (json_get_text(reply, "reworded").len)
		cli_say("an MTA would garble that text, so it became: %s", json_get_text(reply, "reworded").data);
	sending->changed += json_get_count(reply, "changed");
	json_array_foreach(results, i, result) {
		if (sending->cli->json) {
			json_object_update_new(result, json_pack("{s:s, s:s, s:O, s:O, s:O?}", "list", list, "verb",
								 verb, "action", json_object_get(reply, "action"),
								 "expires", json_object_get(reply, "expires"), "change",
								 json_object_get(reply, "change")));
			if (cli_print_json(json_incref(result), err) < 0)
				return -1;
		}
		if (!sending->is_table)
			print_result(sending, reply, result);
		warn_of_surprises(verb, list, result);
	}
	return 0;
}

static int send_entries(struct sending *sending, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;

	if (admin_operate(&sending->cli->admin, sending->cli->command->name, json_incref(sending->request), &reply,
			  err) < 0)
		return -1;
	return show(sending, reply, err);
}

static int take_entry(void *context, json_t *entry, struct error *err)
{
	struct sending *sending = context;

	sending->bytes += json_dumpb(entry, NULL, 0, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	if (json_push(sending->entries, entry, err) < 0)
		return -1;
	if (sending->bytes > REQUEST_BYTES_MAX)
		return error_code(err, E2BIG, "the change is over %s; give fewer entries at a time, or load them",
				  format_size(REQUEST_BYTES_MAX).text);
	return 0;
}

/* Only `add` can list a sender whom the table did not mean. */
static int choose_meaning(struct cli *cli, enum row_meaning *meaning_r, struct error *err)
{
	*meaning_r = ROWS_MEAN_ANYTHING;
	if (strcmp(cli->command->name, "add") != 0)
		return 0;

	const struct view *view = admin_view(&cli->admin, err);
	struct list list;

	if (!view ||
	    list_choose(view, cli->arguments[0], cli_value(cli, "action"), cli_value(cli, "check"), &list, err) < 0)
		return -1;
	*meaning_r = list_allows(&list) ? ROWS_MEAN_ALLOW : ROWS_MEAN_BLOCK;
	admin_drop_view(&cli->admin);
	return 0;
}

static int send_part(void *context, struct slice rows, uint64_t count, struct error *err)
{
	struct sending *sending = context;

	if (json_merge(sending->request, json_pack("{so}", "rows", json_stringn_nocheck(rows.data, rows.len)), err) <
		    0 ||
	    send_entries(sending, err) < 0)
		return -1;
	sending->sent += json_get_flag(sending->request, "dry_run") ? 0 : count;
	return 0;
}

static int send_rows(struct sending *sending, struct records *records, enum row_meaning meaning, bool dry_run,
		     struct error *err)
{
	if (json_merge(sending->request, json_pack("{sb sb}", "dry_run", dry_run, "brief", !sending->cli->json), err) <
	    0)
		return -1;
	return given_read_table(sending->cli, records, meaning, send_part, sending, err);
}

/* Every row is tried before any is made, so that a bad one changes nothing. */
static int send_table(struct sending *sending, struct error *err)
{
	const struct cli *cli = sending->cli;
	AUTO(records_free) struct records records = { 0 };
	enum row_meaning meaning;

	if (cli->argument_count != 2 || cli_flag(cli, "for"))
		return error_set(err, "--for-column takes one CSV file, or - for standard input, and no --for");
	/* Each part then takes the memory of the one before, which the kernel need not clear again. */
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 256 * MIB);
	if (records_open(&records, cli->arguments[1], true, err) < 0 || admin_enter(&sending->cli->admin, err) < 0 ||
	    choose_meaning(sending->cli, &meaning, err) < 0 || send_rows(sending, &records, meaning, true, err) < 0)
		return -1;
	if (send_rows(sending, &records, meaning, false, err) < 0)
		return error_hint(err, "%s rows were done before that, and it is safe to give them again",
				  format_count(sending->sent).text);
	if (!sending->sent)
		return error_set(err, "%s has no rows to take below its header", records.name);
	if (!cli->json)
		cli_print("%s: %s %s; %s unchanged", cli->arguments[0], sending->done,
			  format_count(sending->changed).text, format_count(sending->sent - sending->changed).text);
	return 0;
}

/* The options that say how to read a table are the command's own. */
static json_t *make_request(const struct cli *cli, json_t *entries)
{
	static const char *const own[] = { "force", "all_rows", "for_column", "column", "where" };
	json_t *request = cli_parameters(cli, "list");

	for (size_t i = 0; i < COUNT_OF(own); i++)
		json_object_del(request, own[i]);
	if (given_scope_count(cli) > 1)
		json_object_del(request, "for");
	if (json_object_update_new(request, json_pack("{sO so*}", "entries", entries, "section",
						      section_json(cli->admin.config, cli->arguments[0]))) == 0)
		return request;
	json_decref(request);
	return NULL;
}

static int change(struct cli *cli, const char *done, struct error *err)
{
	AUTO(json_decrefp) json_t *entries = json_array(), *request = NULL;

	if (list_name_check(slice_of(cli->arguments[0]), err) < 0 ||
	    listing_check_reason(slice_of(cli_value(cli, "reason")), err) < 0 || admin_configure(&cli->admin, err) < 0)
		return -1;
	if ((cli_flag(cli, "action") || cli_flag(cli, "check")) && !cli_flag(cli, "create"))
		return error_set(err,
				 "--action and --check are about the whole list, and need --create; for the action "
				 "of one entry, give --do");
	for (const struct cli_given *given = cli->given; given < cli->given + cli->given_count; given++) {
		const char *name = given->option->name;

		if (is_one_of(slice_of(name), "column where force all-rows") && !cli_flag(cli, "for-column"))
			return error_set(err, "--%s needs --for-column; `bloomgate load` reads other tables", name);
		if (strcmp(name, "for") == 0 && !decode_is_needless(slice_of(given->value)))
			return error_set(err, "--for: '%s' is not UTF-8", given->value);
	}
	request = make_request(cli, entries);
	if (!request)
		return error_no_memory(err);

	struct sending sending = { cli, done, request, entries, .is_table = cli_flag(cli, "for-column") };

	if (sending.is_table)
		return send_table(&sending, err);
	return admin_enter(&cli->admin, err) < 0 || given_read(&(struct giving){ cli, take_entry, &sending }, err) < 0
		       ? -1
		       : send_entries(&sending, err);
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
	{ "all-rows", 0, NULL,
	  "with --for-column, take every row, though a column says that some are not to be listed" },
	{ "force", 0, NULL, "the same as --all-rows" },
	{ "do", 0, "ACTION", "in a list whose action is map, what the entry does, such as 'REJECT text'" },
	{ "action", 0, "ACTION", "with --create, what the list does" },
	{ "check", 0, "WHAT", "with --create, what the list looks up" },
	{ "expires", 0, "TIME", "withdraw it after that long (a number and s, m, h, d or w), or at that date" },
	{ "create", 0, NULL, "start the list if there is none of that name" },
	{ "reason", 0, "TEXT", "why; kept with the change, and shown by `why`" },
	{ "author", 0, "NAME", "who asked for it; recorded beside the caller" },
	{ "for", 0, "SCOPE", "only for mail to this mailbox or domain; can be repeated", true },
	{ "for-column", 0, "NAME", "read a CSV file in place of entries, with each one's scope in this column" },
	{ "column", 0, "NAME", "the column of the entries, if that file has more than two and it is not `sender`" },
	{ "where", 0, "COLUMN=VALUES", "take only that file's rows that have one of these values; can be repeated",
	  true },
	{ 0 },
};

const struct command command_add = {
	.name = "add",
	.arguments = "LIST ENTRY...",
	.summary = "list entries by hand",
	.description =
		"Lists entries by hand. That outranks the feed and outlives every load.\n"
		"An entry is user@example.com, @example.com (that domain only), example.com (with its subdomains), "
		".example.com (its subdomains only) or user@ (anywhere). Globs, /regular expressions/, <> and * are "
		"entries too, and so are IP addresses and networks in a list that checks the client.\n"
		"The list must exist, be configured, or be `local`, `local-clients` or `allow`; otherwise give "
		"--create.\n"
		"With - the entries are read from standard input, one a line. To say the same again changes nothing.",
	.options = options,
	.examples = "bloomgate add local ann@spam.example --reason 'ticket 4711' --expires 30d\n"
		    "bloomgate add allow partner.example\n"
		    "bloomgate add local shop.example --for bob@example.org\n"
		    "bloomgate add hosts 192.0.2.0/24 --create --check client\n",
	.run = run_add,
};

const struct command command_except = {
	.name = "except",
	.arguments = "LIST ENTRY...",
	.summary = "let entries pass a list, though a wider entry matches",
	.description =
		"Makes an exception by hand. It ends the search in its own list, and does nothing to the others.",
	.options = options + 6,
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
	.options = options + 7,
	.examples = "bloomgate remove spam ann@spam.example --reason 'account recovered'\n",
	.run = run_remove,
};

const struct command command_forget = {
	.name = "forget",
	.arguments = "LIST ENTRY...",
	.summary = "withdraw an add, remove or except",
	.description =
		"Withdraws what was said of the entries by hand, so that the feed decides again. Their history stays.",
	.options = options + 8,
	.examples = "bloomgate forget spam ann@spam.example\n",
	.run = run_forget,
};
