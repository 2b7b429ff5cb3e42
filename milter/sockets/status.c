#include "base/units.h"
#include "base/version.h"
#include "milter/sockets/protocols.h"

json_t *status_report(struct daemon *daemon)
{
	struct read_counters *reads = store_counters(gate_store(daemon->gate));
	struct audit_counters audit;
	struct tally_totals totals;

	tally_get_totals(daemon->tally, &totals);
	audit_queue_get_counters(daemon->audit, &audit);

	const struct {
		const char *key;
		uint64_t value;
	} counts[] = {
		{ "uptime_seconds", (env_monotonic(env_system()) - daemon->started_at) / SECOND },
		{ "lookups", totals.lookups },
		{ "filter_probes", reads->filter_probes },
		{ "filter_hits", reads->filter_hits },
		{ "false_positives", reads->false_positives },
		{ "block_reads", reads->block_reads },
		{ "failed_lookups", totals.failures },
		{ "messages", totals.messages },
		{ "verdicts", totals.verdicts },
		{ "audit_written", audit.written },
		{ "audit_waiting", audit.waiting },
		{ "audit_dropped", audit.dropped },
	};
	json_t *status = json_pack("{s:s, s:b}", "version", BLOOMGATE_VERSION, "warm", gate_is_warm(daemon->gate));

	for (size_t i = 0; status && i < COUNT_OF(counts); i++) {
		if (json_object_set_new(status, counts[i].key, json_integer((json_int_t)counts[i].value)) < 0) {
			json_decref(status);
			return NULL;
		}
	}
	return status;
}
