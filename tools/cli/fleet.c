/* What commands say of the fleet's other hosts. */
#include "tools/cli/cli.h"

static void name_missing(const json_t *reply, const char *consequence)
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(reply, "missing_hosts"), i, name)
		cli_say("the host %s does not answer, so %s", json_string_value(name), consequence);
}

void cli_say_missing(const json_t *reply)
{
	if (json_get_string(reply, "fleet_error"))
		cli_say("this answer is for this host only: %s", json_get_string(reply, "fleet_error"));
	name_missing(reply, "its part is missing");
}

int cli_fleet_status(struct cli *cli, json_t **reply_r, struct error *err)
{
	AUTO(json_decrefp) json_t *none = json_object();

	*reply_r = NULL;
	if (admin_configure(&cli->admin, err) < 0)
		return -1;
	if (!cli->admin.config->fleet_url)
		return 0;
	if (!admin_view(&cli->admin, err))
		return -1;
	return request_call(&cli->admin.service, caller_owner(cli->admin.author),
			    request_find(slice_of("fleet-status"), err), none, reply_r, err);
}

void cli_say_how_far(struct cli *cli)
{
	AUTO(json_decrefp) json_t *status = NULL;
	struct error err;

	if (cli->admin.config->fleet_url && !cli->admin.connected)
		cli_say("that holds for this host only, until its daemon runs and tells the others");
	else if (cli_fleet_status(cli, &status, &err) < 0 || json_get_string(status, "fleet_error"))
		cli_say("that holds for this host only, until it can tell the others: %s",
			status ? json_get_string(status, "fleet_error") : err.text);
	else
		name_missing(status, "it will follow when it returns");
}
