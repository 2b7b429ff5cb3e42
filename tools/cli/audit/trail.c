#include "tools/cli/audit/trail.h"

const struct text_column trail_columns[] = {
	{ "TIME", "time" },         { "REFERENCE", "reference" },
	{ "ACTION", "action" },     { "LIST", "list" },
	{ "QUEUE ID", "queue_id" }, { "CLIENT", "client" },
	{ "SENDER", "sender" },     { "RECIPIENT", "recipient" },
	{ "ENTRY", "entry" },       { 0 },
};

int trail_drain(struct cli *cli, struct error *err)
{
	if (admin_enter(&cli->admin, err) < 0)
		return -1;
	/* A daemon in trouble is just when the trail is wanted. */
	if (admin_ask_daemon(&cli->admin, "audit-drain", json_object(), NULL, err) < 0)
		cli_say("warning: the last second's verdicts may be missing: %s", err->text);
	return 0;
}

int trail_add_row(void *table, json_t *record, struct error *err)
{
	const char *header = json_get_text(record, "header_address").data;

	if (((struct text_table *)table)->json)
		return table_add_object(table, record, err);
	if (json_get_flag(record, "shadow"))
		json_object_set_new(record, "action",
				    json_sprintf("%s (shadow)", json_get_text(record, "action").data));
	if (!json_get_text(record, "sender").len)
		json_object_set_new(record, "sender", json_string("<>"));
	if (json_get_text(record, "because_of").len)
		json_object_set_new(record, "entry", json_string("(another recipient's)"));
	if (*header)
		json_object_set_new(record, "entry",
				    json_sprintf("%s (header: %s)", json_get_text(record, "entry").data, header));
	return table_add_object(table, record, err);
}
