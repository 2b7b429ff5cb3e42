#include "store/repair.h"

#include "base/units.h"
#include "blocklist/state/recovery.h"
#include "tools/cli/cli.h"

struct findings {
	const struct config *config;
	json_t *rows;
	bool failed; /* for lack of memory */
	bool lost_listings, lost_tokens, lost_feed;
};

static bool is_of(const struct store_loss *loss, const struct config *config, enum family family)
{
	return loss->family && !loss->in_bulk && strcmp(loss->family, config->families[family].name) == 0;
}

/* A listing's key begins with its list's name and a NUL. */
static struct slice list_of(struct slice key)
{
	return slice_make(key.data, key.len ? strnlen(key.data, key.len) : 0);
}

static void describe_lists(struct buf *out, const struct store_loss *loss)
{
	struct slice first = list_of(loss->after), last = list_of(loss->before);

	if (first.len && slice_equal(first, last))
		buf_printf(out, " in the list %.*s", SLICE_ARGS(first));
	else if (first.len && last.len)
		buf_printf(out, " in the lists from %.*s to %.*s", SLICE_ARGS(first), SLICE_ARGS(last));
	else if (first.len || last.len)
		buf_printf(out, " in the list %.*s or those %s it by name", SLICE_ARGS(first.len ? first : last),
			   first.len ? "after" : "before");
}

static void describe(struct buf *out, const struct store_loss *loss, const struct config *config)
{
	const char *plural = loss->lost == 1 ? "" : "s";

	if (!loss->lost) {
		buf_append_string(out, "nothing");
		return;
	}
	if (loss->in_previous) {
		buf_printf(out, "earlier versions of the feed %s, which only a rollback needs", loss->family);
		return;
	}
	buf_printf(out, "%s%s ", loss->lost_more ? "at least " : "", format_count(loss->lost).text);
	if (loss->in_bulk)
		buf_printf(out, "%s of the feed %s", loss->lost == 1 ? "entry" : "entries", loss->family);
	else if (!loss->family)
		buf_printf(out, "recent row%s, of any list or of the audit trail", plural);
	else
		buf_printf(out, "row%s of the family %s", plural, loss->family);
	if (is_of(loss, config, FAMILY_LISTINGS))
		describe_lists(out, loss);
}

/* Every error about damage ends by naming this command, which would read oddly here. */
static struct slice without_hint(const char *text)
{
	const char *hint = strstr(text, "; ");

	return hint ? slice_make(text, (size_t)(hint - text)) : slice_of(text);
}

static void report(void *context, const struct store_loss *loss)
{
	struct findings *findings = context;
	AUTO(buf_free) struct buf what = { 0 };

	describe(&what, loss, findings->config);

	json_t *row = json_pack("{s:s, s:s?, s:I, s:b, s:o, s:o}", "file", loss->file, "family", loss->family, "lost",
				(json_int_t)loss->lost, "exact", !loss->lost_more, "what", json_text(buf_slice(&what)),
				"damage", json_text(without_hint(loss->cause->text)));

	findings->failed |= json_array_append_new(findings->rows, row) < 0 || what.failed;
	findings->lost_listings |= loss->lost && (!loss->family || is_of(loss, findings->config, FAMILY_LISTINGS));
	findings->lost_tokens |= loss->lost && (!loss->family || is_of(loss, findings->config, FAMILY_TOKENS));
	findings->lost_feed |= loss->lost && loss->in_bulk && !loss->in_previous;
}

static int print_rows(struct cli *cli, json_t *rows, bool dry_run, struct error *err)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);

		if (cli->json && cli_print_json(json_incref(row), err) < 0)
			return -1;
		if (!cli->json) {
			cli_print("%s", json_get_text(row, "damage").data);
			cli_print("  %s %s", dry_run ? "would lose" : "lost", json_get_text(row, "what").data);
		}
	}
	return 0;
}

static void advise(const struct cli *cli, const struct findings *findings)
{
	if (findings->lost_listings)
		cli_say("warning: a lost `remove` or `except` lists its sender again, and a lost `add` lets one "
			"through; %s",
			cli->admin.config->fleet_url ? "once the daemon runs, this host catches up with the fleet"
						     : "make those changes again");
	if (findings->lost_tokens && cli->admin.config->http.kind != ENDPOINT_OFF)
		cli_say("warning: a lost `token revoke` makes its token work again; check `bloomgate token list`");
	if (findings->lost_feed)
		cli_say("warning: a feed stays in force without the entries and exceptions that it lost; load it "
			"again");
}

/* A repair that was cut short may have mended the files and not yet the lists. */
static bool was_repaired(const char *dir)
{
	AUTO(buf_free) struct buf names = { 0 };
	struct error ignored;

	if (env_list_dir(env_system(), dir, &names, &ignored) < 0)
		return true;
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1)
		if (slice_starts_with(slice_of(names.data + at), slice_of(DAMAGED_PREFIX)))
			return true;
	return false;
}

static int repair(struct cli *cli, struct findings *findings, struct error *err)
{
	const bool dry_run = cli_flag(cli, "dry-run");
	const struct repair_options options = { cli->admin.config->families,
						FAMILIES,
						1U << FAMILY_LISTS | 1U << FAMILY_TOKENS,
						1U << FAMILY_AUDIT_TIME | 1U << FAMILY_AUDIT_ADDRESS |
							1U << FAMILY_HITS,
						dry_run,
						recovery_describe_feed,
						recovery_amend_note,
						report,
						findings };
	char folder[PATH_MAX];
	int damaged = store_repair(env_system(), cli->admin.dir, &options, folder, err);

	if (damaged < 0 && err->code == EWOULDBLOCK)
		return error_code(err, EWOULDBLOCK,
				  "%s is in use; stop bloomgate-milter, or wait for the other command", cli->admin.dir);
	if (damaged < 0)
		return err->code == ENOSPC ? error_hint(err, "a repair needs room for a copy of each damaged file")
					   : -1;
	if (findings->failed)
		return error_no_memory(err);
	if (print_rows(cli, findings->rows, dry_run, err) < 0)
		return -1;
	advise(cli, findings);
	if (!dry_run && was_repaired(cli->admin.dir) &&
	    recover_lists(env_system(), cli->admin.dir, cli->admin.config, err) < 0)
		return error_wrap(err, "the store's files are sound, but its lists cannot be opened");
	if (cli->json)
		return CLI_DONE;
	if (!damaged)
		cli_print("no damage in %s", cli->admin.dir);
	else if (dry_run)
		cli_print("nothing was changed; run this without --dry-run to repair %s", cli->admin.dir);
	else
		cli_print("repaired %s; the damaged files are in %s, which can be deleted", cli->admin.dir, folder);
	return CLI_DONE;
}

static int run(struct cli *cli, struct error *err)
{
	if (admin_enter(&cli->admin, err) < 0)
		return -1;

	struct findings findings = { cli->admin.config, json_array() };
	int result = repair(cli, &findings, err);

	json_decref(findings.rows);
	return result;
}

static const struct cli_option options[] = {
	{ "dry-run", 0, NULL, "say what would be lost, and change nothing" },
	{ 0 },
};

const struct command command_store_repair = {
	.name = "store repair",
	.summary = "make a damaged state directory work again, without a backup",
	.description =
		"Keeps every record that can still be read, moves the damaged files to a folder damaged-TIME in the "
		"state directory, and says what was lost. Stop the daemon first. The exit status is 0 if the store "
		"works afterwards.\n"
		"A lost `remove` or `except` lists its sender again. A feed that lost entries stays in force without "
		"them, until it is loaded again. A host of a fleet gets its listings back from the others.",
	.options = options,
	.examples = "bloomgate store repair --dry-run\nbloomgate store repair\n",
	.run = run,
};
