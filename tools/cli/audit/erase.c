#include "base/units.h"
#include "tools/cli/audit/trail.h"

static bool names_a_person(const json_t *row)
{
	struct entry entry;

	return !entry_parse(json_get_text(row, "entry"), &entry) && entry.kind == ENTRY_ADDRESS;
}

static void say_what_remains(const struct view *view, const json_t *row)
{
	const char *name = json_get_text(row, "list").data;
	const struct list *list = view_find(view, name);
	const json_t *listing;
	size_t i;

	json_array_foreach(json_object_get(row, "history"), i, listing) {
		if (names_a_person(listing)) {
			cli_say("the list %s still names %s in a listing made by hand, which only `bloomgate drop` "
				"deletes",
				name, json_get_text(listing, "entry").data);
			break;
		}
	}
	if (list && backend_keeps_text(list->note.current.backend) && json_object_get(row, "loads") &&
	    names_a_person(row))
		cli_say("the feed of the list %s still holds %s as text; load it with --backend bloom to keep only "
			"digests",
			name, json_get_text(row, "entry").data);
}

/* The lists are not touched: erasing a suppressed recipient must not start their mail again. */
static int look_for_remains(void *cli, json_t *answer, struct error *err)
{
	const json_t *rows = json_object_get(answer, "lists");

	for (size_t i = 0; i < json_array_size(rows); i++)
		say_what_remains(((struct cli *)cli)->admin.view, json_array_get(rows, i));
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	struct slice address = slice_of(cli->arguments[0]);
	json_t *reply;

	if (admin_operate(&cli->admin, json_pack("{ss so}", "op", "erase", "address", json_text(address)), &reply,
			  err) < 0)
		return -1;

	json_int_t erased = json_integer_value(json_object_get(reply, "erased"));

	json_decref(reply);
	if (!cli->json)
		cli_print("erased %s audit record%s of %s", format_count((uint64_t)erased).text, erased == 1 ? "" : "s",
			  address.data);
	else if (cli_print_json(json_pack("{so sI}", "address", json_text(address), "erased", erased), err) < 0)
		return -1;
	if (trail_query(cli, query_why, look_for_remains, cli, err) < 0)
		return -1;
	return erased ? CLI_DONE : CLI_NOTHING_FOUND;
}

const struct command command_erase = {
	.name = "erase",
	.arguments = "ADDRESS",
	.summary = "delete an address's audit records for good",
	.description =
		"Deletes the audit records that have the address as sender or recipient, in any spelling and with "
		"any tag, and returns once no file of the store holds them. That rewrites the trail, while mail "
		"flows on.\n"
		"Lists, logs and backups are not touched. It says so if a list still names the address.",
	.examples = "bloomgate erase ann@example.com\n",
	.run = run,
};
