#include "base/units.h"
#include "tools/cli/cli.h"

static int run(struct cli *cli, struct error *err)
{
	const char *name = cli->arguments[0];
	const struct list *list;
	json_t *reply;

	if (list_name_check(slice_of(name), err) < 0 || !cli_view(cli, err) ||
	    !(list = view_require(cli->admin.view, name, err)))
		return -1;
	/* The request names the version in force, so that a load that lands meanwhile is not undone unseen. */
	json_t *request = json_pack("{s:s, s:s, s:I}", "step", "rollback", "list", name, "base",
				    (json_int_t)list->note.current.id);
	if (admin_operate(&cli->admin, "feed", request, &reply, err) < 0)
		return -1;
	if (cli->json)
		return cli_print_json(reply, err);
	uint64_t entries = json_integer_value(json_object_get(reply, "entries"));
	cli_print("%s: rolled back to the feed of %.*s, with %s %s", name, SLICE_ARGS(json_get_text(reply, "loaded")),
		  format_count(entries).text, entries == 1 ? "entry" : "entries");
	json_decref(reply);
	return CLI_DONE;
}

const struct command command_rollback = {
	.name = "rollback",
	.arguments = "LIST",
	.summary = "undo a list's last load, append or delete",
	.description =
		"Puts the feed's previous version back in force. That can be repeated: up to five earlier "
		"versions are kept, though after the first only while they take under 1 GiB together. "
		"`bloomgate update` then skips the content that was undone. `bloomgate undo` reverses a rollback.",
	.examples = "bloomgate rollback spam\n",
	.run = run,
};
