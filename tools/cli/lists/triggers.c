#include "tools/cli/table.h"

static const struct text_column columns[] = {
	{ "TRIGGER", "trigger" },
	{ "ON", "on" },
	{ "KEY", "key" },
	{ "COUNT", "count" },
	{ "ADDS TO", "add" },
	{ "FOR", "expires" },
	{ "EVENTS", "events", format_count },
	{ "SPARED", "spared", format_count },
	{ "LISTED", "listed", format_count },
	{ 0 },
};

static const struct text_column listing_columns[] = {
	{ "CHANGE", "id" },     { "TIME", "time" },     { "ENTRY", "entry" },
	{ "UNTIL", "expires" }, { "REASON", "reason" }, { 0 },
};

static int keep_row(void *rows, json_t *row, struct error *err)
{
	return json_push(rows, json_incref(row), err);
}

static int print_recent(const json_t *trigger, struct error *err)
{
	struct text_table table = { .columns = listing_columns, .indent = 2 };
	const json_t *recent = json_object_get(trigger, "recent");
	int result = 0;

	if (json_get_string(trigger, "stopped_until"))
		cli_say("%s has reached its limit of %s, and lists nothing until %s",
			json_get_string(trigger, "trigger"), json_get_string(trigger, "limit"),
			json_get_string(trigger, "stopped_until"));
	if (!json_array_size(recent))
		return 0;
	cli_print("%s", "");
	cli_print("Lately listed by %s", json_get_string(trigger, "trigger"));
	for (size_t i = 0; result == 0 && i < json_array_size(recent); i++) {
		json_t *row = json_array_get(recent, i);

		json_object_set_new(row, "id", json_sprintf("%ju", (uintmax_t)json_get_count(row, "id")));
		if (!json_get_flag(row, "in_force"))
			json_object_set_new(row, "expires", json_string("ended"));
		result = table_add_object(&table, row, err);
	}
	return table_finish(&table, result, err);
}

static int print_triggers(const struct cli *cli, const json_t *rows, struct error *err)
{
	struct text_table table = { .columns = columns, .json = cli->json };
	int result = 0;

	for (size_t i = 0; result == 0 && i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);

		if (!cli->json && json_get_flag(row, "shadow"))
			json_object_set_new(row, "add", json_sprintf("%s (shadow)", json_get_string(row, "add")));
		result = table_add_object(&table, row, err);
	}
	result = table_finish(&table, result, err);
	for (size_t i = 0; result == 0 && !cli->json && i < json_array_size(rows); i++)
		result = print_recent(json_array_get(rows, i), err);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;
	int answered = admin_ask_daemon(&cli->admin, "triggers", json_object(), &reply, err);

	if (answered == 0) {
		reply = json_pack("{s[]}", "items");
		answered = cli_query(cli, "triggers", "", keep_row, json_object_get(reply, "items"), err);
		if (answered == CLI_DONE)
			cli_say("the daemon is not running, so nothing is being counted");
	}
	if (answered < 0)
		return -1;
	if (json_array_size(json_object_get(reply, "items")))
		return print_triggers(cli, json_object_get(reply, "items"), err);
	cli_say("there are no triggers; bloomgate.conf(5) describes [trigger NAME]");
	return CLI_NOTHING_FOUND;
}

const struct command command_triggers = {
	.name = "triggers",
	.summary = "show each trigger, with what it has listed",
	.description =
		"Shows each trigger with its latest listings. It also gives the events that the trigger has seen "
		"since the daemon started, how many of those it spared, and how many listings it has made.",
	.examples = "bloomgate triggers\n",
	.run = run,
};
