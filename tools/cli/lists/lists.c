#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "LIST", "list" },
	{ "ACTION", "action" },
	{ "CHECKS", "check" },
	{ "ENTRIES", "entries", format_count },
	{ "BY HAND", "listings", format_count },
	{ "BACKEND", "backend" },
	{ "MEMORY", "memory_bytes", format_size },
	{ "DISK", "disk_bytes", format_size },
	{ "LOADED", "loaded" },
	{ 0 },
};

struct printer {
	struct text_table table;
	bool failed;
};

static void put_in_words(json_t *row)
{
	AUTO(buf_free) struct buf roles = { 0 };
	const json_t *check = json_object_get(row, "check");

	for (size_t i = 0; i < json_array_size(check); i++)
		buf_printf(&roles, "%s%s", i ? "," : "", json_string_value(json_array_get(check, i)));
	json_object_set_new(row, "check", json_text(buf_slice(&roles)));
	if (!json_get_text(row, "loaded").len)
		json_object_del(row, "backend");
	if (json_get_flag(row, "shadow"))
		json_object_set_new(row, "action",
				    json_sprintf("%s (%s)", json_get_text(row, "action").data,
						 json_get_flag(row, "paused") ? "paused" : "shadow"));
	if (json_get_text(row, "update_error").len)
		cli_say("the last update of %s failed: %s", json_get_text(row, "list").data,
			json_get_text(row, "update_error").data);
}

static int show(void *context, json_t *row, struct error *err)
{
	struct printer *printer = context;

	if (!printer->table.json)
		put_in_words(row);
	if (!json_object_get(row, "error"))
		return table_add_object(&printer->table, row, err);
	cli_say("the list %s: %s", json_get_text(row, "list").data, json_get_text(row, "error").data);
	printer->failed = true;
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	struct printer printer = { { .columns = columns, .json = cli->json } };
	int status = table_finish(&printer.table, cli_query(cli, "lists", "", show, &printer, err), err);

	if (status == CLI_NOTHING_FOUND)
		cli_say("there are no lists; make one with `bloomgate load LIST FILE`");
	return status < 0 ? -1 : printer.failed ? CLI_FAILED : CLI_DONE;
}

const struct command command_lists = {
	.name = "lists",
	.summary = "show each list, with its action and size",
	.description =
		"Shows each list that is configured, loaded or changed by hand, with the exact number of entries in "
		"force, exceptions included.",
	.examples = "bloomgate lists\n",
	.run = run,
};
