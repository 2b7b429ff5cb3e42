#include "base/words.h"
#include "store/staging.h"
#include "tools/cli/cli.h"
#include "tools/input/records.h"

#define LONGEST_LINE MIB

static int copy_text(struct records *records, const char *path, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	AUTO(buf_free) struct buf chunk = { 0 };
	int more;

	if (records_begin(records, READ_TEXT, err) < 0 || file_open(env_system(), path, OPEN_CREATE, &file, err) < 0)
		return -1;
	records->line_max = LONGEST_LINE;
	for (uint64_t at = 0; (more = records_next(records, &chunk, err)) > 0; at += chunk.len)
		if (file_write(file, chunk.data, chunk.len, at, err) < 0)
			return -1;
	return more;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(records_free) struct records records = { 0 };
	AUTO(staging_destroy) struct staging *staging = NULL;
	AUTO(json_decrefp) json_t *reply = NULL;
	json_t *row;
	size_t i;

	if (records_open(&records, cli->arguments[0], false, err) < 0 || admin_enter(&cli->admin, err) < 0 ||
	    staging_create(env_system(), cli->admin.dir, &staging, err) < 0 ||
	    copy_text(&records, staging_run_path(staging), err) < 0)
		return -1;
	if (admin_operate(&cli->admin, "import",
			  json_pack("{ss so sb}", "staging", staging_id(staging), "source",
				    json_text(after_last(slice_of(records.name), '/')), "allow_wide",
				    cli_flag(cli, "allow-wide")),
			  &reply, err) < 0)
		return error_wrap(err, "%s", records.name);
	json_array_foreach(json_object_get(reply, "lists"), i, row) {
		if (!cli->json)
			cli_print("%s: %simported %s; %s unchanged, %s expired", json_get_string(row, "list"),
				  json_get_flag(row, "created") ? "created the list, and " : "",
				  format_count(json_get_count(row, "entries")).text,
				  format_count(json_get_count(row, "unchanged")).text,
				  format_count(json_get_count(row, "expired")).text);
		else if (cli_print_json(json_incref(row), err) < 0)
			return -1;
	}
	if (!i)
		cli_say("%s has no listings", records.name);
	return CLI_DONE;
}

const struct command command_import_listings = {
	.name = "import listings",
	.arguments = "FILE",
	.summary = "make the listings that export --by-hand saved again",
	.description = "Makes each listing of the file, or with - of standard input, with its reason, author, time and "
		       "expiry. Each list gets one change, which `undo` can reverse. One bad line changes nothing.\n"
		       "A list that is missing is created with the saved settings. One whose action, check or `for` "
		       "differs from them is refused.",
	.options =
		(const struct cli_option[]){
			{ "allow-wide", 0, NULL, "take entries that this host's guard finds too wide" },
			{ 0 },
		},
	.examples = "bloomgate import listings local.jsonl\n",
	.run = run,
};
