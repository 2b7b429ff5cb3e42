#include "base/units.h"
#include "blocklist/state/lists/feed_text.h"
#include "tools/cli/audit/trail.h"

static bool names_a_person(struct slice text)
{
	struct entry entry;

	return !entry_parse(text, &entry) && entry.kind == ENTRY_ADDRESS;
}

static bool keeps_text(const struct view *view, const struct list *list, struct slice entry)
{
	AUTO(feed_text_close) struct feed_text *text = NULL;
	struct feed_text_item item;
	struct error ignored;

	return feed_text_open(view, list, entry, &text, &ignored) == 0 && feed_text_next(text, &item, &ignored) > 0 &&
	       slice_equal(item.entry, entry);
}

static void say_what_remains(const struct view *view, const struct list_report *report)
{
	const char *name = report->list->settings.name;
	const struct past_listing *past = report->history;
	struct slice entry = report->finding.entry;

	while (past && !names_a_person(past->listing.entry))
		past = past->next;
	if (past)
		cli_say("the list %s still names %s in a listing made by hand; give --listings to erase that too", name,
			past->listing.entry.data);
	if (report->origin.kind == ORIGIN_FEED && names_a_person(entry) && keeps_text(view, report->list, entry))
		cli_say("the feed of the list %s still holds %s as text; give --listings to keep only its digest", name,
			entry.data);
}

/* The lists are touched only on request: erasing a suppressed recipient must not start their mail again. */
static int look_for_remains(struct cli *cli, struct error *err)
{
	AUTO(request_close) struct request request = { 0 };
	AUTO(explanation_free) struct explanation explanation = { 0 };

	if (cli_open(cli, "why", json_pack("{so}", "query", json_text(slice_of(cli->arguments[0]))), &request, err) <
		    0 ||
	    why_explain(&request, &explanation, err) < 0)
		return -1;
	for (const struct list_report *report = explanation.lists; report; report = report->next)
		say_what_remains(request.view, report);
	return 0;
}

static void say_what_is_lifted(const json_t *reply)
{
	const json_t *row;
	size_t i;

	json_array_foreach(json_object_get(reply, "lifted"), i, row) {
		const char *scope = json_get_text(row, "for").data;

		cli_say("no longer in force: %s %s %s%s%s", json_get_text(row, "verb").data,
			json_get_text(row, "list").data, json_get_text(row, "entry").data, *scope ? " --for " : "",
			scope);
	}
}

static int print(const struct cli *cli, const json_t *reply, struct error *err)
{
	uint64_t erased = json_get_count(reply, "erased"), listings = json_get_count(reply, "listings");
	uint64_t texts = json_get_count(reply, "texts");

	if (cli->json)
		return cli_print_json(json_pack("{so sI sO* sO*}", "address", json_text(slice_of(cli->arguments[0])),
						"erased", (json_int_t)erased, "listings",
						json_object_get(reply, "listings"), "texts",
						json_object_get(reply, "texts")),
				      err);
	cli_print("erased %s audit record%s of %s", format_count(erased).text, erased == 1 ? "" : "s",
		  cli->arguments[0]);
	if (cli_flag(cli, "listings"))
		cli_print("erased %s listing%s, and %s text%s in feeds, which keep the digest",
			  format_count(listings).text, listings == 1 ? "" : "s", format_count(texts).text,
			  texts == 1 ? "" : "s");
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;

	if (cli_operate(cli, "erase", "address", &reply, err) < 0 || print(cli, reply, err) < 0)
		return -1;
	say_what_is_lifted(reply);
	if (look_for_remains(cli, err) < 0)
		return -1;
	return json_get_count(reply, "erased") || json_get_count(reply, "listings") || json_get_count(reply, "texts")
		       ? CLI_DONE
		       : CLI_NOTHING_FOUND;
}

const struct command command_erase = {
	.name = "erase",
	.arguments = "ADDRESS",
	.summary = "delete an address's audit records for good",
	.description =
		"Deletes the audit records that have the address as sender or recipient, in any spelling and with "
		"any tag, and returns once no file of the store holds them. That rewrites the trail, while mail "
		"flows on.\n"
		"Logs and backups are not touched, nor are lists without --listings. It says so if a list still names "
		"the address.\n"
		"With --listings, what was said by hand of the address or for it is deleted on every host of the "
		"fleet, and so no longer holds. A feed keeps its digest, and goes on matching it.",
	.options =
		(const struct cli_option[]){
			{ "listings", 0, NULL, "erase it from listings, their history, `changes` and feeds' text too" },
			{ 0 },
		},
	.examples = "bloomgate erase ann@example.com\n",
	.run = run,
};
