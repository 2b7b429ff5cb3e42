#include "blocklist/service/service.h"

#include "base/periodic.h"
#include "blocklist/fleet/fleet.h"
#include "blocklist/service/answers.h"
#include "blocklist/service/arrivals.h"
#include "blocklist/service/clock/timekeeper.h"
#include "blocklist/service/erase/erase.h"
#include "blocklist/service/erase/fleet.h"
#include "blocklist/service/triggers/triggers.h"
#include "blocklist/state/audit/writer.h"
#include "blocklist/state/lists/hits.h"
#include "blocklist/verdict/spf/prover.h"

static void compare_clocks(void *service, uint64_t own, uint64_t theirs)
{
	clock_history_compare(timekeeper_clock(((struct service *)service)->timekeeper), own, theirs);
}

int service_start(struct service *service, struct error *err)
{
	const struct fleet_receiver receiver = { arrivals_apply,   arrivals_release, erase_as_others_did,
						 arrivals_prepare, answers_give,     compare_clocks,
						 service };
	struct db *db = service->db;

	service->started_at = env_monotonic(db_env(db));
	if (counters_create(db_env(db), &service->counters, err) < 0 || prover_start(&service->prover, err) < 0 ||
	    audit_writer_start(db, &service->audit, err) < 0 ||
	    hits_start(db_store(db), db_env(db), &service->hits, err) < 0 ||
	    timekeeper_start(db, &service->timekeeper, err) < 0 ||
	    triggers_start(service, &service->triggers, err) < 0 ||
	    periodic_start("eraser", erase_what_is_due, service, &service->eraser, err) < 0)
		return -1;
	return fleet_start(db, &receiver, &service->fleet, err);
}

void service_stop(struct service *service)
{
	triggers_stop(&service->triggers);
	fleet_stop(&service->fleet);
	periodic_stop(&service->eraser);
	audit_writer_stop(&service->audit);
	hits_stop(&service->hits);
	timekeeper_stop(&service->timekeeper);
	prover_stop(&service->prover);
	counters_destroy(&service->counters);
}

static struct audit_id push_record(void *service, const struct audit_record *record)
{
	return audit_writer_push(((struct service *)service)->audit, record);
}

static void count_hit(void *service, const char *list, struct slice scope, struct slice entry)
{
	hits_count(((struct service *)service)->hits, list, scope, entry);
}

static enum spf_result prove(void *service, const struct config *config, const struct envelope *mail)
{
	return prover_ask(((struct service *)service)->prover, buf_slice(&config->resolvers), mail, PROVER_PATIENCE);
}

static void push_outcome(void *service, const struct outcome *outcome)
{
	triggers_push(((struct service *)service)->triggers, outcome);
}

struct verdict_sink service_sink(struct service *service)
{
	return (struct verdict_sink){ service->counters, push_record, service, count_hit, prove, push_outcome };
}
