/* fleet status and fleet forget. */
#include <inttypes.h>

#include "blocklist/state/outbox.h"
#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "HOST", "host" },
	{ "ID", "id" },
	{ "LAST CONTACT", "silence", format_duration },
	{ "LAG", "lag", format_duration },
	{ "OUTBOX", "outbox", format_count },
	{ "HELD", "held", format_count },
	{ "FEEDS THAT DIFFER", "feeds" },
	{ "SETTINGS THAT DIFFER", "settings" },
	{ 0 },
};

static json_int_t microseconds(const json_t *row, const char *key)
{
	return (json_int_t)(json_real_value(json_object_get(row, key)) * SECOND + 0.5);
}

static int word_for_people(json_t *row, struct error *err)
{
	AUTO(buf_free) struct buf feeds = { 0 }, settings = { 0 };
	const json_t *list;
	size_t i;

	json_array_foreach(json_object_get(row, "differing_lists"), i, list) {
		struct slice sum = json_get_text(json_object_get(row, "feeds"), json_string_value(list));

		buf_printf(&feeds, "%s%s=%.8s", i ? " " : "", json_string_value(list), sum.len ? sum.data : "none");
	}
	json_array_foreach(json_object_get(row, "differing_settings"), i, list)
		buf_printf(&settings, "%s%s", i ? " " : "", json_string_value(list));
	return json_merge(row,
			  json_pack("{ss+ sI sI so so}", "host", json_get_text(row, "host").data,
				    json_get_flag(row, "this_host") ? " (this)" : "", "silence",
				    microseconds(row, "last_contact_seconds"), "lag", microseconds(row, "lag_seconds"),
				    "feeds", json_text(buf_slice(&feeds)), "settings", json_text(buf_slice(&settings))),
			  err);
}

static int show_hosts(const struct cli *cli, const json_t *status, struct error *err)
{
	const json_t *rows = json_object_get(status, "items"), *name;
	struct text_table table = { columns, cli->json };
	int result = 0;
	size_t i;

	if (json_get_string(status, "fleet_error"))
		return error_set(err, "%s", json_get_string(status, "fleet_error"));
	if (!json_array_size(rows)) {
		cli_say("no host has reported to the server yet; start bloomgate-milter");
		return CLI_NOTHING_FOUND;
	}
	for (i = 0; result == 0 && i < json_array_size(rows); i++)
		result = !cli->json && word_for_people(json_array_get(rows, i), err) < 0
				 ? -1
				 : table_add_object(&table, json_array_get(rows, i), err);
	result = table_finish(&table, result, err);
	json_array_foreach(json_object_get(status, "missing_hosts"), i, name)
		cli_say("the host %s is silent; if it is gone for good, take it out with `bloomgate fleet forget`",
			json_string_value(name));
	return result;
}

struct unenforced {
	const struct view *view;
	char reported[LIST_NAME_MAX + 1];
};

static int report_unenforced(void *context, const struct listing *listing, struct error *err)
{
	struct unenforced *search = context;
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));

	const struct list list = view_find_or_default(search->view, name);

	if (strcmp(name, search->reported) != 0 && listing_in_force(listing, env_now(search->view->env)) &&
	    !list_suits(&list, listing)) {
		AUTO(buf_free) struct buf misfit = { 0 };

		cli_say("changes to the list %s are kept here but not enforced: %s", name,
			list_misfit(&list, listing, &misfit));
		memcpy(search->reported, name, sizeof(name));
	}
	return 1;
}

/* What this host knows without the server. */
static int report_own(const struct view *view, struct error *err)
{
	struct unenforced search = { view };
	uint64_t outbox, held;

	if (queued_listings_count(view->store, ROW_OUTBOX, &outbox, err) < 0 ||
	    queued_listings_count(view->store, ROW_HELD, &held, err) < 0)
		return -1;
	if (outbox)
		cli_say("changes made here that the daemon has yet to publish: %" PRIu64, outbox);
	if (held)
		cli_say("changes held here because they are dated over %s ahead: %" PRIu64 "; check the hosts' clocks",
			format_duration(CLOCK_TOLERANCE).text, held);

	return listings_each(view->store, NULL, report_unenforced, &search, err);
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *status = NULL;

	if (cli_fleet_status(cli, &status, err) < 0)
		return -1;
	if (!status)
		return error_set(err, "this host is in no fleet; to join one, set [fleet] url");
	return report_own(cli->admin.view, err) < 0 ? -1 : show_hosts(cli, status, err);
}

static int run_forget(struct cli *cli, struct error *err)
{
	if (cli_operate(cli, "fleet-forget", "host", NULL, err) < 0)
		return -1;
	if (cli->json)
		return cli_print_json(
			json_pack("{so sb}", "host", json_text(slice_of(cli->arguments[0])), "forgotten", true), err);
	cli_print("%s: forgotten", cli->arguments[0]);
	return CLI_DONE;
}

const struct command command_fleet_forget = {
	.name = "fleet forget",
	.arguments = "HOST",
	.summary = "stop waiting for a mail host that is gone",
	.description = "A silent host is named as missing for 30 days. This ends that on every host. Give its name or "
		       "its id. A host that comes back counts again.",
	.examples = "bloomgate fleet forget mx3\n",
	.run = run_forget,
};

const struct command command_fleet_status = {
	.name = "fleet status",
	.summary = "show whether the mail hosts are in step",
	.description =
		"Shows each host of the fleet: how long ago it last reached the server, how long the oldest change "
		"that it had not then applied has waited, and the lists whose feeds or settings differ between hosts.",
	.examples = "bloomgate fleet status\n",
	.run = run,
};
