#include "blocklist/service/status.h"

#include "base/version.h"
#include "blocklist/fleet/fleet.h"
#include "blocklist/service/clock/timekeeper.h"
#include "blocklist/service/triggers/triggers.h"
#include "blocklist/state/audit/writer.h"
#include "blocklist/verdict/counters.h"

static void gather_general(struct service *service, const struct view *view, struct figures *figures)
{
	struct read_counters *reads = store_counters(view->store);
	uint64_t uptime = (env_monotonic(view->env) - service->started_at) / SECOND;
	struct clock_report clock = clock_history_report(timekeeper_clock(service->timekeeper));
	struct audit_counters audit;
	struct counters_totals totals;
	struct error ignored;

	counters_get_totals(service->counters, &totals);
	audit_writer_get_counters(service->audit, &audit);
	const struct figure general[] = {
		{ "uptime_seconds", "uptime_seconds", "Time since the start.", uptime },
		{ "warm", "warm", "1 once every filter is in memory.", db_is_warm(service->db), FIGURE_FLAG },
		{ "shadow", "shadow", "1 while mail passes whatever the verdict.", view->config->shadow, FIGURE_FLAG },
		{ "read_only", "read_only", "1 if the state directory was read-only at the start.",
		  db_check_writable(service->db, &ignored) < 0, FIGURE_FLAG },
		{ "clock_jumped", "clock_jumped", "1 for a day after the clock jumped.",
		  clock.jump.to && !clock.while_down, FIGURE_FLAG },
		{ "clock_differs", "clock_differs",
		  "1 while the clock is over five minutes from that of the fleet's server.", clock.ahead_of_server != 0,
		  FIGURE_FLAG },
		{ "lookups", "lookups_total", "Addresses judged.", totals.lookups },
		{ "filter_probes", "filter_probes_total", "Keys put to a filter.", reads->filter_probes },
		{ "filter_hits", "filter_hits_total", "Probes that said maybe.", reads->filter_hits },
		{ "false_positives", "false_positives_total", "Hits whose key was not there.", reads->false_positives },
		{ "block_reads", "block_reads_total", "Blocks read from files.", reads->block_reads },
		{ "failed_lookups", "failed_lookups_total", "Lookups that failed.", totals.failures },
		{ "messages", "messages_total", "Messages begun through the milter.", totals.messages },
		{ "verdicts", "all_verdicts_total", "Verdicts on mail, of all lists.", totals.verdicts },
		{ "audit_written", "audit_written_total", "Audit records written.", audit.written },
		{ "audit_waiting", "audit_waiting", "Audit records not yet written.", audit.waiting },
		{ "audit_dropped", "audit_dropped_total", "Records lost to a full queue or disk.", audit.dropped },
		{ "trigger_events_dropped", "trigger_events_dropped_total", "Events that triggers could not count.",
		  triggers_dropped(service->triggers) },
		{ "log_dropped", "log_dropped_total", "Lines lost to a blocked log.",
		  service->log_dropped(service->daemon) },
	};

	_Static_assert(sizeof(general) == sizeof(figures->general), "struct figures has room for just these");
	memcpy(figures->general, general, sizeof(general));
}

static void gather_fleet(struct service *service, struct figures *figures)
{
	struct fleet_status status;

	fleet_get_status(service->fleet, &status);
	const struct arrival_counts *arrivals = &status.arrivals;
	const struct figure fleet[] = {
		{ "connected", "fleet_connected", "1 while the server is reached.", status.connected, FIGURE_FLAG },
		{ "lag_seconds", "fleet_lag_seconds", "Time since this host was last in step.", status.lag / SECOND },
		{ "outbox", "fleet_outbox_depth", "Listings that wait to be published.", status.outbox },
		{ "held", "fleet_held", "Listings dated ahead, which wait for their time.", status.held },
		{ "published", "fleet_published_total", "Listings sent to the server.", status.published },
		{ "applied", "fleet_applied_total", "Listings taken from other hosts.", arrivals->applied },
		{ "unenforced", "fleet_unenforced_total", "Those made for another kind of list.",
		  arrivals->unenforced },
		{ "skipped", "fleet_skipped_total", "Records that could not be used.", arrivals->skipped },
		{ "catch_ups", "fleet_catch_ups_total", "Times that the whole state was compared.", status.catch_ups },
	};

	_Static_assert(sizeof(fleet) == sizeof(figures->fleet), "struct figures has room for just these");
	memcpy(figures->fleet, fleet, sizeof(fleet));
	figures->has_fleet = status.configured;
}

void figures_gather(struct service *service, struct figures *figures_r)
{
	struct view *view = db_view(service->db);

	gather_general(service, view, figures_r);
	view_release(&view);
	gather_fleet(service, figures_r);
}

static bool add_figures(json_t *object, const struct figure *figures, size_t count)
{
	for (const struct figure *figure = figures; figure < figures + count; figure++) {
		json_t *value = figure->kind == FIGURE_FLAG ? json_boolean(figure->value)
							    : json_integer((json_int_t)figure->value);

		if (json_object_set_new(object, figure->key, value) < 0)
			return false;
	}
	return true;
}

static bool add_clock_jump(json_t *status, struct service *service)
{
	struct clock_report clock = clock_history_report(timekeeper_clock(service->timekeeper));

	return !clock.jump.to ||
	       json_object_set_new(status, "clock_gap",
				   json_pack("{s:s, s:s}", "from", format_moment(clock.jump.from).text, "to",
					     format_moment(clock.jump.to).text)) == 0;
}

static int run_status(struct request *request, struct error *err)
{
	json_t *status = request->reply;
	struct figures figures;

	figures_gather(request->service, &figures);

	bool whole = json_object_set_new(status, "version", json_string(BLOOMGATE_VERSION)) == 0 &&
		     add_figures(status, figures.general, COUNT_OF(figures.general)) &&
		     add_clock_jump(status, request->service);

	if (whole && figures.has_fleet)
		whole = json_object_set_new(status, "fleet", json_object()) == 0 &&
			add_figures(json_object_get(status, "fleet"), figures.fleet, COUNT_OF(figures.fleet));
	return whole ? 1 : error_no_memory(err);
}

static int run_reload(struct request *request, struct error *err)
{
	if (request_answer(request, json_pack("{sb s[]}", "reloaded", true, "warnings"), err) < 0)
		return -1;
	return request->service->reload(request->service->daemon, json_object_get(request->reply, "warnings"), err);
}

/* These two are only ever sent to the daemon. */
const struct request_type status_request = {
	"status", RIGHT_READ | RIGHT_SITE, COST_LOOKUP, RESULT_OBJECT, NULL, run_status,
};

const struct request_type reload_request = {
	"reload", RIGHT_OWNER, COST_CHANGE, RESULT_OBJECT, NULL, run_reload,
};
