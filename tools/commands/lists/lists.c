#include "base/units.h"
#include "tools/cli/site.h"

#define ROW "%-*s  %-10s  %13s  %8s  %-7s  %10s  %10s  %s"

static int show(const struct cli *cli, const struct view *view, const struct list *list, int width, struct error *err)
{
	const struct feed_version *feed = &list->note.current;
	const struct error *failure = list->bulk ? bulk_failure(list->bulk) : NULL;
	struct run_stats stats = { 0 };
	struct list_count count;

	if (failure)
		return error_set(err, "%s", failure->text);
	if (list_count(view, list, &count, err) < 0)
		return -1;
	if (list->bulk)
		bulk_get_stats(list->bulk, &stats);

	uint64_t memory = list->backend ? backend_memory(list->backend) : 0;
	struct formatted loaded = format_moment(feed->loaded_at);

	if (cli->json)
		return cli_print_json(
			json_pack("{s:s, s:I, s:s, s:I, s:I, s:s, s:o, s:I, s:I, s:I, s:s?, s:o?, s:s?, s:s?}", "list",
				  list->settings.name, "entries", (json_int_t)count.entries, "backend",
				  backend_name(feed->backend), "filter_bytes", (json_int_t)stats.filter_bytes,
				  "disk_bytes", (json_int_t)stats.disk_bytes, "action",
				  action_name(list->settings.action), "check", roles_json(list->settings.roles),
				  "listings", (json_int_t)count.listings, "memory_bytes", (json_int_t)memory,
				  "rollback_bytes", (json_int_t)list->previous_bytes, "digest",
				  list->bulk ? digest_name(feed->digest) : NULL, "fpr",
				  list->bulk ? json_real(feed->rate) : NULL, "loaded", list->bulk ? loaded.text : NULL,
				  "checksum", list->bulk ? feed->checksum : NULL),
			err);
	cli_print(ROW, width, list->settings.name, action_name(list->settings.action), format_count(count.entries).text,
		  format_count(count.listings).text, list->bulk ? backend_name(feed->backend) : "-",
		  format_size(memory).text, format_size(stats.disk_bytes).text, list->bulk ? loaded.text : "-");
	return 0;
}

static int show_all(const struct cli *cli, const struct view *view)
{
	int status = CLI_DONE, width = (int)strlen("LIST");

	for (size_t i = 0; i < view->list_count; i++)
		if ((int)strlen(view->lists[i].settings.name) > width)
			width = (int)strlen(view->lists[i].settings.name);
	if (!view->list_count)
		cli_say("there are no lists; make one with `bloomgate load LIST FILE`");
	else if (!cli->json)
		cli_print(ROW, width, "LIST", "ACTION", "ENTRIES", "BY HAND", "BACKEND", "MEMORY", "DISK", "LOADED");
	for (size_t i = 0; i < view->list_count; i++) {
		struct error err;

		if (show(cli, view, &view->lists[i], width, &err) < 0) {
			cli_say("the list %s: %s", view->lists[i].settings.name, err.text);
			status = CLI_FAILED;
		}
	}
	return status;
}

static int run(struct cli *cli, struct error *err)
{
	struct gate *gate;

	if (site_read(cli, false, &gate, err) < 0)
		return -1;

	struct view *view = gate_view(gate);
	int status = show_all(cli, view);

	view_release(&view);
	gate_close(&gate);
	return status;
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
