#include "base/units.h"
#include "blocklist/operations/operation.h"
#include "tools/cli/site.h"

#define ROW_FORMAT "%-24s %7s %11s %11s %11s %13s %13s %11s"

static struct formatted show(const json_t *row, const char *key, struct formatted (*format)(uint64_t))
{
	const json_t *value = json_object_get(row, key);

	return value ? format((uint64_t)json_integer_value(value)) : (struct formatted){ "-" };
}

static const char *kind_prefix(struct slice kind)
{
	if (slice_is_word(kind, "feed"))
		return "feed ";
	return slice_is_word(kind, "cache") ? "all " : "";
}

static void print_row(const json_t *row)
{
	struct slice kind = json_get_text(row, "kind"), failure = json_get_text(row, "failure");
	char name[FAMILY_NAME_MAX + 16];

	snprintf(name, sizeof(name), "%s%.*s", kind_prefix(kind), SLICE_ARGS(json_get_text(row, "family")));
	cli_print(ROW_FORMAT, name, show(row, "tables", format_count).text, show(row, "disk_bytes", format_size).text,
		  show(row, "filter_bytes", format_size).text, show(row, "memstore_bytes", format_size).text,
		  show(row, "cache_hits", format_count).text, show(row, "cache_misses", format_count).text,
		  show(row, "pending_compaction_bytes", format_size).text);
	if (failure.len)
		cli_say("%s cannot be read: %.*s", name, SLICE_ARGS(failure));
}

static int ask_snapshot(struct cli *cli, json_t **reply_r, struct error *err)
{
	struct operation_context context = { .author = cli->author };

	if (site_read(cli, false, &context.gate, err) < 0)
		return -1;
	*reply_r = json_object();

	int result = operation_store_stats(&context, NULL, *reply_r, err);

	gate_close(&context.gate);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	json_t *reply = NULL;
	int result = site_ask_daemon(cli, json_pack("{s:s}", "op", "store-stats"), &reply, err);

	if (result == 0)
		result = ask_snapshot(cli, &reply, err);
	if (result >= 0 && !cli->json)
		cli_print(ROW_FORMAT, "FAMILY", "TABLES", "DISK", "FILTERS", "MEMSTORE", "CACHE HITS", "CACHE MISSES",
			  "TO COMPACT");

	const json_t *rows = json_object_get(reply, "families");

	for (size_t i = 0; result >= 0 && i < json_array_size(rows); i++) {
		if (cli->json)
			result = cli_print_json(json_incref(json_array_get(rows, i)), err);
		else
			print_row(json_array_get(rows, i));
	}
	json_decref(reply);
	return result < 0 ? -1 : CLI_DONE;
}

const struct command command_store_stats = {
	.name = "store stats",
	.arguments = "",
	.summary = "show what each family and feed takes on disk and in memory",
	.description =
		"Shows each family's and each feed's tables, disk space and filters, and each family's MemStore, "
		"cache and pending compaction. The feeds share one cache, which has a row of its own. "
		"Hits and misses count from the daemon's start, so they mean something only while it runs.",
	.examples = "bloomgate store stats\nbloomgate store stats --json\n",
	.run = run,
};
