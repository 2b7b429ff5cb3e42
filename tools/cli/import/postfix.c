#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/words.h"
#include "tools/cli/cli.h"
#include "tools/cli/progress.h"
#include "tools/import/import.h"

static const struct cli_option options[] = {
	{ "postfix", 0, "DIR", "the folder of main.cf and master.cf (default: Postfix's own)" },
	{ "dry-run", 0, NULL, "say what would move and what would stay, and change nothing" },
	{ 0 },
};

static const char *const differences[] = {
	"Other spellings of an address match too, such as one with a +tag or inside an SRS wrapper.",
	"The recipients in `exempt-recipients` stay reachable.",
	"REJECT answers 550 and DEFER 451, each with a reference, and all refusals come at RCPT TO.",
	"Where two rules both stop a mail, one that stayed in Postfix answers first.",
	"Among restriction lists the stronger action wins, not the earlier.",
	"An address without a domain is looked up as it came, without $myorigin.",
};

struct report {
	const struct cli *cli;
	const struct import *import;
	bool dry;
	size_t shown; /* under the present heading */
	struct error *err;
};

typedef int table_reporter(struct report *report, const struct restrictions *list, const struct restriction *table);

static int each_table(struct report *report, bool moving, table_reporter *show)
{
	const struct plan *plan = &report->import->plan;

	report->shown = 0;
	for (const struct restrictions *list = plan->lists; list < plan->lists + plan->list_count; list++)
		for (const struct restriction *table = list->items; table < list->items + list->count; table++)
			if (restriction_is_table(table) && restriction_moves(table) == moving &&
			    show(report, list, table) < 0)
				return -1;
	return 0;
}

static int print_row(struct report *report, const struct restrictions *list, const struct restriction *table)
{
	bool moves = restriction_moves(table);

	return cli_print_json(json_pack("{s:o, s:s?, s:b, s:o, s:s, s:o, s:o, s:I, s:o}", "map",
					json_text(slice_of(table->typed_argument)), "list", moves ? table->list : NULL,
					"moved", moves, "reason",
					moves ? json_null() : json_text(buf_slice(&table->reason)), "restrictions",
					list->setting, "check", json_text(slice_of(table->name)), "entries",
					moves && !report->dry ? json_integer((json_int_t)table->entries) : json_null(),
					"never_matched", (json_int_t)(moves ? table->survey.idle_count : 0),
					"never_matched_lines", moves ? json_incref(table->survey.idle) : json_array()),
			      report->err);
}

static int print_json(struct report *report, json_t *changes)
{
	const char *setting;
	json_t *value;

	if (each_table(report, true, print_row) < 0 || each_table(report, false, print_row) < 0)
		return -1;
	json_object_foreach(changes, setting, value)
		if (cli_print_json(json_pack("{s:s, s:O}", "setting", setting, "value", value), report->err) < 0)
			return -1;
	return 0;
}

static int show_moved(struct report *report, const struct restrictions *list, const struct restriction *table)
{
	if (!report->shown++)
		cli_print(report->dry ? "These tables would move:" : "These tables moved:");
	cli_print("  %s, in %s", table->typed, list->setting);
	if (report->dry)
		cli_print("    to the list %s", table->list);
	else
		cli_print("    to the list %s, with %s %s", table->list, format_count(table->entries).text,
			  table->entries == 1 ? "entry" : "entries");
	return 0;
}

static int show_staying(struct report *report, const struct restrictions *list, const struct restriction *table)
{
	if (!report->shown++) {
		cli_print("%s", "");
		cli_print("These tables stay in Postfix:");
	}
	cli_print("  %s, in %s", table->typed, list->setting);
	cli_print("    because %.*s", SLICE_ARGS(buf_slice(&table->reason)));
	if (table->list[0])
		cli_print("    Its list from an earlier import %s in shadow mode. To be rid of that, delete its "
			  "section and "
			  "run `bloomgate drop %s`.",
			  report->dry ? "would be" : "is now", table->list);
	return 0;
}

static int show_idle_lines(struct report *report, const struct restrictions *list, const struct restriction *table)
{
	const struct survey *survey = &table->survey;
	size_t kept = json_array_size(survey->idle);

	if (kept && !report->shown++) {
		cli_print("%s", "");
		cli_print("Postfix never matched these lines, so the lists leave them out:");
	}
	for (size_t i = 0; i < kept; i++) {
		const json_t *idle = json_array_get(survey->idle, i);

		cli_print("  %s:%" PRIu64 ": %.*s", table->table.path, json_get_count(idle, "line"),
			  SLICE_ARGS(json_get_text(idle, "text")));
		cli_print("    because %.*s", SLICE_ARGS(json_get_text(idle, "cause")));
	}
	if (survey->idle_count > kept)
		cli_print("  and %s more in %s", format_count(survey->idle_count - kept).text, table->table.path);
	return 0;
}

static int show_commands(const struct report *report, json_t *changes)
{
	AUTO(buf_free) struct buf place = { 0 }, assignment = { 0 }, word = { 0 };
	const char *setting;
	json_t *value;

	if (report->import->postfix_dir) {
		buf_append_string(&place, " -c ");
		text_shell_word(&place, slice_of(report->import->plan.site.dir));
	}
	cli_print(report->dry ? "After the import, these commands would finish the move:"
			      : "To finish, make sure that bloomgate-milter is running, and run:");
	json_object_foreach(changes, setting, value) {
		buf_clear(&assignment);
		buf_clear(&word);
		buf_printf(&assignment, "%s =%s%s", setting, json_string_length(value) ? " " : "",
			   json_string_value(value));
		text_shell_word(&word, buf_slice(&assignment));
		if (place.failed || assignment.failed || word.failed)
			return error_no_memory(report->err);
		cli_print("  postconf%s -e %s", buf_string(&place), buf_string(&word));
	}
	cli_print("  postfix%s reload", buf_string(&place));
	return 0;
}

static int print_text(struct report *report, json_t *changes)
{
	bool moves = plan_moves_any(&report->import->plan);

	if (!moves)
		cli_print("No table can move.");
	each_table(report, true, show_moved);
	each_table(report, false, show_staying);
	each_table(report, true, show_idle_lines);
	if (moves) {
		cli_print("%s", "");
		cli_print("Every mail meets the same fate as before, but for these differences:");
		for (size_t i = 0; i < COUNT_OF(differences); i++)
			cli_print("  %s", differences[i]);
		cli_print("%s", "");
		cli_print("The lists %s set up in %s.", report->dry ? "would be" : "are", report->import->path);
		cli_print("Go on editing the same tables, and run `bloomgate update` where you ran postmap.");
	}
	cli_print("%s", "");
	if (json_object_size(changes))
		return show_commands(report, changes);
	cli_print("main.cf needs no change.");
	return 0;
}

/* Postfix reads what postmap made of the text, and a list reads the text itself. */
static int warn_if_stale(struct report *report, const struct restrictions *list, const struct restriction *table)
{
	struct slice suffixes = slice_of(strstr(table->argument, "texthash:") ? "" : "db lmdb cdb pag"), suffix;
	struct stat text, compiled;
	char path[PATH_MAX];

	if (table->was_removed || strcmp(table->table.format, "hash") != 0 || stat(table->table.path, &text) < 0)
		return 0;
	while (slice_next_word(&suffixes, " ", &suffix))
		if (path_format(path, report->err, "%s.%.*s", table->table.path, SLICE_ARGS(suffix)) == 0 &&
		    stat(path, &compiled) == 0 && compiled.st_mtime < text.st_mtime)
			cli_say("warning: %s was edited after postmap last ran, so the list has changes that Postfix "
				"has not applied",
				table->table.path);
	return 0;
}

static void warn(struct report *report)
{
	const struct plan *plan = &report->import->plan;
	struct endpoint_text milter;

	if (!plan_moves_any(plan))
		return;
	each_table(report, true, warn_if_stale);
	if (!site_spell_milter(&plan->site, &plan->listen, &milter))
		cli_say("warning: smtpd is chrooted and cannot see %s; before you change main.cf, set [milter] listen "
			"to "
			"an inet socket or a path under Postfix's queue directory, and import again",
			plan->listen.name);
	if (json_says(plan->site.settings, "milter_default_action", "accept"))
		cli_say("warning: with milter_default_action = accept, mail passes these lists while the milter is "
			"down");
}

/* The report names the lines that a load skips, and says more of them. */
static void hide_skips(struct observer *observer, const struct skips *skips)
{
}

static int run(struct cli *cli, struct error *err)
{
	struct progress progress = progress_make();
	AUTO(import_free) struct import import = { &cli->admin, &progress.observer, cli_value(cli, "postfix") };
	struct report report = { cli, &import, cli_flag(cli, "dry-run"), .err = err };

	progress.observer.show_skips = hide_skips;
	if (import_plan(&import, err) < 0)
		return -1;
	warn(&report);
	if (!report.dry && (import.had_file || plan_moves_any(&import.plan)) && import_apply(&import, err) < 0)
		return -1;
	AUTO(json_decrefp) json_t *changes = plan_changes(&import.plan);

	if (!changes)
		return error_no_memory(err);
	return cli->json ? print_json(&report, changes) : print_text(&report, changes);
}

const struct command command_import_postfix = {
	.name = "import postfix",
	.summary = "take over Postfix's access tables, with no mail changing its fate",
	.description =
		"Makes a list of each client, HELO, sender and recipient table in main.cf's restrictions, with the "
		"same "
		"actions, texts, order and exemptions. It writes their sections to postfix.conf in the configuration's "
		".d folder, loads them, and prints the postconf commands that take them out of main.cf.\n"
		"A table that would act differently as a list stays in Postfix, and is named with the reason. "
		"Postfix's "
		"files are never changed. The command can be run again, also after those commands.",
	.options = options,
	.examples = "bloomgate import postfix --dry-run\n"
		    "bloomgate import postfix --postfix /etc/postfix-in\n",
	.run = run,
};
