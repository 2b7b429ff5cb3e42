/* Fetches audit records from the fleet's other hosts, which find them with records.h. */
#pragma once

#include "blocklist/service/why/records.h"

/*
 * Takes over the parameters of the request `mail`. It asks the host whose id starts so if there is one, and else all.
 * Those that do not answer join `missing_hosts` in the request's reply, and are not asked again.
 */
int other_hosts_records(const struct request *request, json_t *parameters, uint32_t host, struct arena *arena,
			struct past_verdict **records, struct error *err);
/* Merges their latest verdicts on the explanation's value into this host's. */
int other_hosts_add_latest(const struct request *request, struct explanation *explanation, struct error *err);
