#include "tools/commands/audit/trail.h"

#include "base/units.h"

int trail_read(struct cli *cli, int (*read)(struct cli *cli, const struct view *view, struct error *err),
	       struct error *err)
{
	struct gate *gate;

	if (site_enter(cli, err) < 0)
		return -1;
	/* A daemon in trouble is just when the trail is wanted. */
	if (site_ask_daemon(cli, json_pack("{ss}", "op", "audit-drain"), NULL, err) < 0)
		cli_say("warning: the last second's verdicts may be missing: %s", err->text);
	if (site_read(cli, false, &gate, err) < 0)
		return -1;

	struct view *view = gate_view(gate);
	int status = read(cli, view, err);

	view_release(&view);
	gate_close(&gate);
	return status;
}

int trail_parse_options(const struct cli *cli, const char *usual_since, struct audit_query *query, struct error *err)
{
	const char *since = cli_flag(cli, "since") ? cli_value(cli, "since") : usual_since;
	const char *until = cli_value(cli, "until");
	uint64_t now = env_now(env_system());

	if (until && parse_moment(until, now, &query->until, err) < 0)
		return error_wrap(err, "--until");
	if (since && parse_moment(since, since == usual_since && until ? query->until : now, &query->since, err) < 0)
		return error_wrap(err, "--since");
	/* Times are shown to the second, so one that was copied from the output must take in the whole of it. */
	if (until && query->until % SECOND == 0)
		query->until += SECOND - 1;
	query->list = cli_value(cli, "list");
	return 0;
}

int trail_nothing_found(const struct view *view, const struct audit_query *query, struct error *err)
{
	/* A list that has been dropped can still have records, so only now is an unknown one a mistake. */
	return query->list && !view_require(view, query->list, err) ? -1 : CLI_NOTHING_FOUND;
}

static void add_cell(struct grid *grid, const json_t *record, const char *key, const char *if_empty)
{
	struct slice text = json_get_text(record, key);

	grid_add(grid, text.len ? text : slice_of(if_empty));
}

void trail_add_row(struct grid *grid, const json_t *record)
{
	struct slice header = json_get_text(record, "header_address");

	add_cell(grid, record, "time", "-");
	add_cell(grid, record, "reference", "-");
	grid_addf(grid, "%s%s", json_get_text(record, "action").data,
		  json_is_true(json_object_get(record, "shadow")) ? " (shadow)" : "");
	add_cell(grid, record, "list", "-");
	add_cell(grid, record, "client", "-");
	add_cell(grid, record, "sender", "<>");
	add_cell(grid, record, "recipient", "-");
	if (header.len)
		grid_addf(grid, "%s (header: %.*s)", json_get_text(record, "entry").data, SLICE_ARGS(header));
	else
		add_cell(grid, record, "entry", "-");
	grid_end_row(grid);
}
