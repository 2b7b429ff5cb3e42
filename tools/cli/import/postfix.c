#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/user.h"
#include "base/words.h"
#include "tools/cli/cli.h"
#include "tools/cli/progress.h"
#include "tools/import/changes.h"
#include "tools/import/import.h"

static const struct cli_option options[] = {
	{ "postfix", 0, "DIR", "the folder of main.cf and master.cf (default: Postfix's own)" },
	{ "dry-run", 0, NULL, "say what would move and what would stay, and change nothing" },
	{ "revert", 0, NULL, "print the commands that put the tables back, and change nothing" },
	{ 0 },
};

static json_t *row_of(const struct use *use)
{
	const struct access_table *table = use->table;
	const struct survey *survey = table && !table->is_adopted ? &table->survey : NULL;

	return json_pack("{s:o, s:s?, s:b, s:s?, s:s, s:s*, s:o, s:o, s:I, s:o}", "map", json_text(use->map), "list",
			 table ? table->list.name : NULL, "moved", table != NULL, "reason", use->reason, "restrictions",
			 use->at.setting, "service", use->at.in_master ? use->at.service->name : NULL, "check",
			 json_text_or_null(use->check), "entries",
			 survey ? json_integer((json_int_t)survey->entries) : json_null(), "never_matched",
			 (json_int_t)(survey ? survey->idle_count : 0), "never_matched_lines",
			 survey ? json_incref(survey->idle) : json_array());
}

static int print_json(const struct plan *plan, const json_t *changes, struct error *err)
{
	for (const struct use *use = plan->uses; use; use = use->next)
		if ((use->asked.len || !plan->reverts) && cli_print_json(row_of(use), err) < 0)
			return -1;
	for (size_t i = 0; i < json_array_size(changes); i++)
		if (cli_print_json(json_incref(json_array_get(changes, i)), err) < 0)
			return -1;
	return 0;
}

static void print_paragraph(const char *first_line)
{
	cli_print("%s", "");
	cli_print("%s", first_line);
}

static void show_use(const char *indent, const struct use *use)
{
	cli_print("%s%.*s, in %s%s%s", indent, SLICE_ARGS(use->original), use->at.setting,
		  use->at.in_master ? " of the service " : "", use->at.in_master ? use->at.service->name : "");
}

static void show_moved(const struct plan *plan, bool dry)
{
	cli_print(dry ? "These tables would become lists, which Postfix asks in their places:"
		      : "These tables are now lists, for Postfix to ask in their places:");
	for (const struct access_table *table = plan->tables; table; table = table->next) {
		if (table->is_adopted)
			cli_print("  %s, which has been given another source", table->list.name);
		else if (table_moves(table))
			cli_print("  %s, with %s %s", table->list.name, format_count(table->survey.entries).text,
				  table->survey.entries == 1 ? "entry" : "entries");
		for (const struct use *use = plan->uses; use; use = use->next)
			if (use->table == table)
				show_use("    for ", use);
	}
}

static void show_staying(const struct plan *plan)
{
	size_t shown = 0;

	for (const struct use *use = plan->uses; use; use = use->next) {
		if (use->table)
			continue;
		if (!shown++)
			print_paragraph("These stay in Postfix, and hold back no other table:");
		show_use("  ", use);
		cli_print("    because %s%s", use->reason, use->asked.len ? "; the commands put it back" : "");
	}
}

static void show_idle_lines(const struct plan *plan)
{
	size_t shown = 0;

	for (const struct access_table *table = plan->tables; table; table = table->next) {
		size_t kept = table_moves(table) ? json_array_size(table->survey.idle) : 0;

		if (kept && !shown++)
			print_paragraph("Postfix never matches these lines, so the lists leave them out:");
		for (size_t i = 0; i < kept; i++) {
			const json_t *idle = json_array_get(table->survey.idle, i);

			cli_print("  %s:%" PRIu64 ": %.*s", table->list.source, json_get_count(idle, "line"),
				  SLICE_ARGS(json_get_text(idle, "text")));
			cli_print("    because %.*s", SLICE_ARGS(json_get_text(idle, "cause")));
		}
		if (kept && table->survey.idle_count > kept)
			cli_print("  and %s more in %s", format_count(table->survey.idle_count - kept).text,
				  table->list.source);
	}
}

static int show_program(const struct import *import, const char *program, const char *argument, struct error *err)
{
	AUTO(buf_free) struct buf command = { 0 };

	changes_append_program(&import->plan, import->postfix_dir, program, &command);
	text_shell_word(&command, slice_of(argument));
	cli_print("  %s", buf_string(&command));
	return buf_check(&command, err);
}

/* A table that comes back may have been edited since postmap last ran. */
static int show_commands(const struct import *import, const json_t *changes, struct error *err)
{
	for (const struct use *use = import->plan.uses; use; use = use->next) {
		const struct use *first = import->plan.uses;

		while (first != use && !(first->asked.len && slice_equal(first->asked, use->asked)))
			first = first->next;
		if (first == use && use->asked.len && !use->table && use->indexed &&
		    show_program(import, "postmap", use->indexed, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < json_array_size(changes); i++)
		cli_print("  %s", json_get_string(json_array_get(changes, i), "command"));
	return show_program(import, "postfix", "reload", err);
}

static int print_revert(const struct import *import, const json_t *changes, struct error *err)
{
	if (!json_array_size(changes)) {
		cli_print("Postfix asks no list that an import has made, so there is nothing to put back.");
		return 0;
	}
	cli_print("To put the tables back, run these in order:");
	if (show_commands(import, changes, err) < 0)
		return -1;
	print_paragraph(
		"The tables lack what was changed in the lists by hand; `bloomgate export LIST --by-hand` shows that.");
	cli_print("The lists then act on no mail. To be rid of them, delete %s and `bloomgate drop` each.",
		  import->path);
	return 0;
}

static void show_start(const struct import *import)
{
	struct error ignored;
	int fd = import->sets_policy ? -1 : endpoint_connect(&import->plan.policy, &ignored);

	print_paragraph("Postfix defers mail while it cannot reach the policy server.");
	cli_print(fd >= 0 ? "The daemon listens on %s already." : "So first have the daemon listen on %s.",
		  endpoint_for_postfix(&import->plan.policy).text);
	if (fd >= 0)
		close(fd);
	cli_print("Under systemd, bloomgate-policy.socket keeps that port open through a restart. If the unit is off,");
	cli_print("give it that address unless it is 127.0.0.1:8897, and run:");
	cli_print("  systemctl enable bloomgate-policy.socket");
	cli_print("  systemctl stop bloomgate.service && systemctl start bloomgate-policy.socket bloomgate.service");
}

static void show_afterwards(const struct import *import, bool dry)
{
	print_paragraph("Every mail meets the same fate as before. A refusal gains a reference for `bloomgate why`.");
	cli_print("Go on editing the same tables, and run `bloomgate update` after each edit.");
	cli_print("Only a file that Postfix still reads somewhere needs postmap as well.");
	cli_print("The lists %s set up in %s%s.", dry ? "would be" : "are", import->path,
		  import->sets_policy ? ", and so is [control] policy" : "");
	cli_print("With `exempt = allowed` in its section, allows lift a list's refusals, customers' allows too.");
	cli_print(
		"The import does not add the milter. That would add your other lists, such as `local` and feeds, and");
	cli_print("checks of the From header and of local mail.");
	print_paragraph("To go back, run `bloomgate import postfix --revert`, which prints the commands.");
}

static int print_text(const struct import *import, const json_t *changes, bool dry, struct error *err)
{
	if (import->moves)
		show_moved(&import->plan, dry);
	else
		cli_print(import->plan.uses ? "No table can move." : "Postfix's restrictions name no access table.");
	show_staying(&import->plan);
	show_idle_lines(&import->plan);
	if (import->moves && json_array_size(changes))
		show_start(import);
	print_paragraph(!json_array_size(changes) ? "Postfix's settings need no change."
			: dry                     ? "After the import, these commands would finish the move:"
						  : "To finish, run these in order:");
	if (json_array_size(changes) && show_commands(import, changes, err) < 0)
		return -1;
	if (import->moves)
		show_afterwards(import, dry);
	return 0;
}

/* Postfix reads what postmap made of the text, and a list reads the text itself. */
static void warn_if_stale(const char *source)
{
	struct slice suffixes = slice_of("db lmdb cdb pag"), suffix;
	struct stat text, compiled;
	struct error ignored;
	char path[PATH_MAX];

	while (slice_next_word(&suffixes, " ", &suffix))
		if (path_format(path, &ignored, "%s.%.*s", source, SLICE_ARGS(suffix)) == 0 &&
		    stat(source, &text) == 0 && stat(path, &compiled) == 0 && compiled.st_mtime < text.st_mtime)
			cli_say("warning: %s was edited after postmap last ran, so the list has changes that Postfix "
				"has not applied",
				source);
}

static void warn_of_stale_tables(const struct plan *plan)
{
	for (const struct use *use = plan->uses; use; use = use->next)
		if (use->table && use->indexed && !use->asked.len)
			warn_if_stale(use->table->list.source);
}

/* The loads have made this process the state directory's owner, as whom the timer runs. */
static void warn_of_private_tables(const struct plan *plan)
{
	for (const struct access_table *table = plan->tables; table; table = table->next)
		if (table_moves(table) && !table->is_adopted && access(table->list.source, R_OK) < 0)
			cli_say("warning: the user %s cannot read %s, so the timer's updates of it will fail; give "
				"that "
				"user the right, as with setfacl",
				user_name(getuid()).text, table->list.source);
}

/* The report names the lines that a load skips, and says more of them. */
static void hide_skips(struct observer *observer, const struct skips *skips)
{
}

static int run(struct cli *cli, struct error *err)
{
	struct progress progress = progress_make();
	AUTO(import_free)
	struct import import = { &cli->admin, &progress.observer, cli_value(cli, "postfix"), cli_flag(cli, "revert") };
	bool dry = cli_flag(cli, "dry-run");

	progress.observer.show_skips = hide_skips;
	if (import_plan(&import, err) < 0)
		return -1;
	warn_of_stale_tables(&import.plan);
	if (!dry && import.moves) {
		if (import_apply(&import, err) < 0)
			return -1;
		warn_of_private_tables(&import.plan);
	}
	AUTO(json_decrefp) json_t *changes = changes_of_plan(&import.plan, import.postfix_dir);

	if (!changes)
		return error_no_memory(err);
	if (cli->json)
		return print_json(&import.plan, changes, err);
	return import.reverts ? print_revert(&import, changes, err) : print_text(&import, changes, dry, err);
}

const struct command command_import_postfix = {
	.name = "import postfix",
	.summary = "take over Postfix's access tables, with no mail changing its fate",
	.description =
		"Makes a list of each text table of clients, HELO names, senders, recipients or logins in Postfix's "
		"restrictions. It adds their sections to postfix-tables.conf in the configuration's .d folder, loads "
		"them, and prints the postconf commands that make Postfix ask each list where its table stood.\n"
		"Other tables stay, and are named with the reason. Postfix's files are never changed. The command can "
		"be run again at any time.",
	.options = options,
	.examples = "bloomgate import postfix --dry-run\n"
		    "bloomgate import postfix --postfix /etc/postfix-in\n"
		    "bloomgate import postfix --revert\n",
	.run = run,
};
