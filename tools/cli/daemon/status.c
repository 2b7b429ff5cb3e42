#include <stdlib.h>

#include "tools/cli/cli.h"

/* Shows whatever the daemon reports, so that the two need not be of one release. */
static void show(const char *prefix, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		char name[128];

		snprintf(name, sizeof(name), "%s%s%s", prefix, *prefix ? "." : "", key);
		if (json_is_object(value)) {
			show(name, value);
			continue;
		}

		char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));

		cli_print("%-24s %s", name, json_is_string(value) ? json_string_value(value) : text ? text : "?");
		free(text);
	}
}

static int run(struct cli *cli, struct error *err)
{
	json_t *reply;

	if (admin_require_daemon(&cli->admin, "status", json_object(), &reply, err) < 0)
		return -1;
	if (cli->json)
		return cli_print_json(reply, err);
	show("", reply);
	json_decref(reply);
	return CLI_DONE;
}

const struct command command_status = {
	.name = "status",
	.summary = "show the daemon's counters",
	.description =
		"Shows the daemon's counters since it started: addresses judged (lookups), filter probes that said "
		"maybe (filter_hits), those that were wrong (false_positives) and blocks read from files "
		"(block_reads); and whether every filter is in memory yet (warm).",
	.examples = "bloomgate status --json\n",
	.run = run,
};
