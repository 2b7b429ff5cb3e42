#include "blocklist/service/core/request.h"
#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "FAMILY", "family" },
	{ "TABLES", "tables", format_count },
	{ "DISK", "disk_bytes", format_size },
	{ "FILTERS", "filter_bytes", format_size },
	{ "MEMSTORE", "memstore_bytes", format_size },
	{ "CACHE HITS", "cache_hits", format_count },
	{ "CACHE MISSES", "cache_misses", format_count },
	{ "TO COMPACT", "pending_compaction_bytes", format_size },
	{ 0 },
};

static void name_for_people(json_t *row)
{
	const char *prefix = json_says(row, "kind", "feed") ? "feed " : json_says(row, "kind", "cache") ? "all " : "";

	json_object_set_new(row, "family", json_sprintf("%s%s", prefix, json_get_text(row, "family").data));
	if (json_object_get(row, "failure"))
		cli_say("%s cannot be read: %s", json_get_text(row, "family").data, json_get_text(row, "failure").data);
}

static int run(struct cli *cli, struct error *err)
{
	struct text_table table = { columns, cli->json };
	json_t *reply = NULL;
	int result = admin_ask_daemon(&cli->admin, "store-stats", json_object(), &reply, err);

	if (result == 0)
		result = cli_view(cli, err)
				 ? request_call(&cli->admin.service, caller_owner(cli->admin.author),
						request_find(slice_of("store-stats"), err), NULL, &reply, err)
				 : -1;
	const json_t *rows = json_object_get(reply, "families");

	for (size_t i = 0; result >= 0 && i < json_array_size(rows); i++) {
		if (!cli->json)
			name_for_people(json_array_get(rows, i));
		result = table_add_object(&table, json_array_get(rows, i), err);
	}
	json_decref(reply);
	return table_finish(&table, result < 0 ? -1 : CLI_DONE, err);
}

const struct command command_store_stats = {
	.name = "store stats",
	.summary = "show what each family and feed takes on disk and in memory",
	.description =
		"Shows each family's and each feed's tables, disk space and filters, and each family's MemStore, "
		"cache and pending compaction. The feeds share one cache, which has a row of its own. "
		"Hits and misses count from the daemon's start, so they mean something only while it runs.",
	.examples = "bloomgate store stats\nbloomgate store stats --json\n",
	.run = run,
};
