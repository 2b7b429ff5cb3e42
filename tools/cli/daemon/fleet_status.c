#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "blocklist/fleet/fleet.h"
#include "blocklist/fleet/redis.h"
#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "HOST", "host" },
	{ "ID", "id" },
	{ "LAST CONTACT", "silence", format_duration },
	{ "LAG", "lag", format_duration },
	{ "OUTBOX", "outbox", format_count },
	{ "HELD", "held", format_count },
	{ "FEEDS THAT DIFFER", "differing" },
	{ 0 },
};

/* The lists for which this host's feed, or its lack of one, is not that of some other host. */
static json_t *differing_feeds(json_t *cards, const json_t *card)
{
	json_t *own = json_object_get(card, "feeds"), *names = json_array(), *all = json_object(), *other, *value;
	const char *name;
	size_t i;

	json_array_foreach(cards, i, other)
		json_object_update(all, json_object_get(other, "feeds"));
	json_object_foreach(all, name, value) {
		bool differs = false;

		json_array_foreach(cards, i, other)
			differs |= !slice_equal(json_get_text(own, name),
						json_get_text(json_object_get(other, "feeds"), name));
		if (differs)
			json_array_append_new(names, json_string(name));
	}
	json_decref(all);
	return names;
}

static int word_for_people(json_t *row, uint64_t silence, uint64_t lag, struct error *err)
{
	const json_t *differing = json_object_get(row, "differing_lists");
	AUTO(buf_free) struct buf feeds = { 0 };

	for (size_t i = 0; i < json_array_size(differing); i++) {
		const char *list = json_string_value(json_array_get(differing, i));
		struct slice sum = json_get_text(json_object_get(row, "feeds"), list);

		buf_printf(&feeds, "%s%s=%.8s", i ? " " : "", list, sum.len ? sum.data : "none");
	}
	return json_merge(row,
			  json_pack("{ss+ sI sI so}", "host", json_get_text(row, "host").data,
				    json_get_flag(row, "this_host") ? " (this)" : "", "silence", silence, "lag", lag,
				    "differing", json_text(buf_slice(&feeds))),
			  err);
}

static int show_host(struct text_table *table, struct link *link, json_t *cards, const json_t *card, uint64_t own_id,
		     struct error *err)
{
	const char *id = json_get_text(card, "id").data;
	struct place place = { "" };
	uint64_t lag;

	slice_copy(json_get_text(card, "place"), place.id, sizeof(place.id));
	if (redis_lag(link, &place, &lag, err) < 0)
		return -1;

	AUTO(json_decrefp)
	json_t *row =
		json_pack("{s:s, s:s, s:b, s:f, s:f, s:I, s:I, s:I, s:O?, s:o}", "host",
			  json_get_text(card, "name").data, "id", id, "this_host", strtoull(id, NULL, 16) == own_id,
			  "last_contact_seconds", (double)json_get_count(card, "silence") / SECOND, "lag_seconds",
			  (double)lag / SECOND, "outbox", json_get_count(card, "outbox"), "held",
			  json_get_count(card, "held"), "skipped", json_get_count(card, "skipped"), "feeds",
			  json_object_get(card, "feeds"), "differing_lists", differing_feeds(cards, card));

	int result = !row          ? error_no_memory(err)
		     : table->json ? 0
				   : word_for_people(row, json_get_count(card, "silence"), lag, err);

	result = result < 0 ? -1 : table_add_object(table, row, err);
	return result;
}

static int show_hosts(const struct cli *cli, const struct fleet_url *url, uint64_t own_id, struct error *err)
{
	struct text_table table = { columns, cli->json };
	struct link link = { 0 };
	json_t *cards = NULL;
	int result = link_open(&link, url, -1, err) < 0 ? -1 : redis_read_cards(&link, &cards, err);

	if (result == 0 && !json_array_size(cards)) {
		cli_say("no host has reported to the server yet; start bloomgate-milter");
		result = CLI_NOTHING_FOUND;
	}

	for (size_t i = 0; result == 0 && i < json_array_size(cards); i++)
		result = show_host(&table, &link, cards, json_array_get(cards, i), own_id, err);
	json_decref(cards);
	link_close(&link);
	result = table_finish(&table, result, err);
	return result < 0 ? error_wrap(err, "the fleet's server at %s", endpoint_for_postfix(&url->server).text)
			  : result;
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
		cli_say("changes to the list %s are kept here but not enforced: on %.*s its action is %s%s; give [list "
			"%s] the same settings here, and reload",
			name, SLICE_ARGS(listing->host_name), action_name(listing->action),
			role_is(listing->roles, TRAIT_RECIPIENT) ? " on recipients" : "", name);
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
	struct fleet_url url;
	const struct view *view;

	if (admin_configure(&cli->admin, err) < 0)
		return -1;
	if (!cli->admin.config->fleet_url)
		return error_set(err, "this host is in no fleet; to join one, set [fleet] url");
	if (fleet_find_server(cli->admin.config, &url, err) < 0 || !(view = admin_view(&cli->admin, err)))
		return -1;
	signal(SIGPIPE, SIG_IGN);

	return report_own(view, err) < 0 ? -1 : show_hosts(cli, &url, store_id(view->store), err);
}

const struct command command_fleet_status = {
	.name = "fleet status",
	.summary = "show whether the mail hosts are in step",
	.description =
		"Shows each host of the fleet: how long ago it last reached the server, how long the oldest change "
		"that it had not then applied has waited, and the lists whose feeds differ between hosts.",
	.examples = "bloomgate fleet status\n",
	.run = run,
};
