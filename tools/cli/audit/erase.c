#include "base/units.h"
#include "tools/cli/audit/remains.h"
#include "tools/cli/store/saved_config.h"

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

static int print(const struct cli *cli, const json_t *reply, json_t *remains, struct error *err)
{
	uint64_t erased = json_get_count(reply, "erased"), listings = json_get_count(reply, "listings");
	uint64_t texts = json_get_count(reply, "texts"), mentions = json_get_count(reply, "mentions");

	if (cli->json)
		return cli_print_json(json_pack("{so sI sO* sO* sO* sO}", "address",
						json_text(slice_of(cli->arguments[0])), "erased", (json_int_t)erased,
						"listings", json_object_get(reply, "listings"), "texts",
						json_object_get(reply, "texts"), "mentions",
						json_object_get(reply, "mentions"), "remains", remains),
				      err);
	cli_print("erased %s audit record%s of %s", format_count(erased).text, erased == 1 ? "" : "s",
		  cli->arguments[0]);
	if (cli_flag(cli, "listings"))
		cli_print(
			"erased %s listing%s, %s mention%s in reasons and changes, and %s text%s in feeds, which keep "
			"the digest",
			format_count(listings).text, listings == 1 ? "" : "s", format_count(mentions).text,
			mentions == 1 ? "" : "s", format_count(texts).text, texts == 1 ? "" : "s");
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL, *remains = json_array();
	AUTO(buf_free) struct buf configuration = { 0 };
	const char *path = cli->admin.config_path;

	/* The configuration is read now, since perhaps only root may. */
	if ((path && saved_config_make(path, &configuration, err) < 0) ||
	    cli_operate(cli, "erase", "address", &reply, err) < 0)
		return -1;
	if (remains_find(cli, cli->arguments[0], &configuration, remains, err) < 0)
		cli_say("warning: cannot tell all the places that still have the address: %s", err->text);
	if (print(cli, reply, remains, err) < 0)
		return -1;
	say_what_is_lifted(reply);
	cli_say_how_far(cli);
	for (size_t i = 0; i < json_array_size(remains); i++)
		cli_say("%s", json_string_value(json_array_get(remains, i)));
	/* A daemon that died in the middle has done a part that nobody counted. */
	return json_get_count(reply, "erased") || json_get_count(reply, "listings") || json_get_count(reply, "texts") ||
			       json_get_count(reply, "mentions") || cli->admin.asked_again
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
		"flows on. The other hosts of a fleet then do the same, and are not in the counts.\n"
		"Logs and backups are not touched, nor are lists without --listings. It names each place that still "
		"has "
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
