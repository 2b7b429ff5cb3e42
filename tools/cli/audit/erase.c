#include "base/units.h"
#include "blocklist/lists/feed_text.h"
#include "tools/cli/audit/trail.h"

static bool names_a_person(const json_t *row)
{
	struct entry entry;

	return !entry_parse(json_get_text(row, "entry"), &entry) && entry.kind == ENTRY_ADDRESS;
}

static bool keeps_text(const struct view *view, const struct list *list, struct slice entry)
{
	AUTO(feed_text_close) struct feed_text *text = NULL;
	struct feed_text_item item;
	struct error ignored;

	return feed_text_open(view, list, entry, &text, &ignored) == 0 && feed_text_next(text, &item, &ignored) > 0 &&
	       slice_equal(item.entry, entry);
}

static void say_what_remains(const struct view *view, const json_t *row)
{
	const char *name = json_get_text(row, "list").data;
	const struct list *list = view_find(view, name);
	const json_t *listing;
	size_t i;

	json_array_foreach(json_object_get(row, "history"), i, listing) {
		if (names_a_person(listing)) {
			cli_say("the list %s still names %s in a listing made by hand; give --listings to erase that "
				"too",
				name, json_get_text(listing, "entry").data);
			break;
		}
	}
	if (list && json_object_get(row, "loads") && names_a_person(row) &&
	    keeps_text(view, list, json_get_text(row, "entry")))
		cli_say("the feed of the list %s still holds %s as text; give --listings to keep only its digest", name,
			json_get_text(row, "entry").data);
}

/* The lists are touched only on request: erasing a suppressed recipient must not start their mail again. */
static int look_for_remains(void *cli, json_t *answer, struct error *err)
{
	const json_t *rows = json_object_get(answer, "lists");

	for (size_t i = 0; i < json_array_size(rows); i++)
		say_what_remains(((struct cli *)cli)->admin.view, json_array_get(rows, i));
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
	bool listings = cli_flag(cli, "listings");

	if (admin_operate(&cli->admin,
			  json_pack("{ss so sb}", "op", "erase", "address", json_text(slice_of(cli->arguments[0])),
				    "listings", listings),
			  &reply, err) < 0 ||
	    print(cli, reply, err) < 0)
		return -1;
	say_what_is_lifted(reply);
	if (trail_query(cli, query_why, look_for_remains, cli, err) < 0)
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
