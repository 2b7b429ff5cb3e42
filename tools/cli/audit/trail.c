#include "tools/cli/audit/trail.h"

#include <unistd.h>

#include "base/io.h"

/* Room for any header, and for a bounce's own part. Escaped as JSON, it still fits in a request. */
#define QUERY_MAX (REQUEST_BYTES_MAX / 8)

const struct text_column fleet_trail_columns[] = {
	{ "HOST", "host" },
	{ "TIME", "time" },
	{ "REFERENCE", "reference" },
	{ "ACTION", "action" },
	{ "LIST", "list" },
	{ "QUEUE ID", "queue_id" },
	{ "CLIENT", "client" },
	{ "SENDER", "sender" },
	{ "RECIPIENT", "recipient" },
	{ "ENTRY", "entry" },
	{ 0 },
};
const struct text_column *const trail_columns = fleet_trail_columns + 1;

int trail_drain(struct cli *cli, struct error *err)
{
	if (admin_enter(&cli->admin, err) < 0)
		return -1;
	/* A daemon in trouble is just when the trail is wanted. */
	if (admin_ask_daemon(&cli->admin, "audit-drain", json_object(), NULL, err) < 0)
		cli_say("warning: the last second's verdicts may be missing: %s", err->text);
	return 0;
}

/* The rest is read too, so that the writer of a long message gets no error. */
static int read_query(struct buf *text, struct error *err)
{
	char block[1 << 16];
	ssize_t len;

	while ((len = io_read(STDIN_FILENO, block, sizeof(block), err)) > 0)
		for (ssize_t i = 0; i < len && text->len < QUERY_MAX; i++)
			buf_append(text, &block[i], block[i] != '\0');
	return len < 0 ? -1 : buf_check(text, err);
}

int trail_parameters(const struct cli *cli, json_t **parameters_r, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	bool is_input = strcmp(cli->arguments[0], "-") == 0;

	*parameters_r = cli_parameters(cli, "");
	if (is_input && read_query(&text, err) < 0)
		return -1;
	return json_merge(
		*parameters_r,
		json_pack("{so}", "query", json_text(is_input ? buf_slice(&text) : slice_of(cli->arguments[0]))), err);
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
