#include <unistd.h>

#include "base/version.h"
#include "tools/cli/doctor/doctor.h"

static void check_clock(struct doctor *doctor, const json_t *status)
{
	const json_t *gap = json_object_get(status, "clock_gap");
	const char *from = json_get_text(gap, "from").data, *to = json_get_text(gap, "to").data;

	doctor->topic = "clock";
	if (json_get_flag(status, "clock_jumped"))
		doctor_report(doctor, HEALTH_WARNING,
			      "the clock jumped from %s to %s; check the time with `timedatectl`, and what sets it",
			      from, to);
	else if (gap)
		doctor_report(doctor, HEALTH_WARNING,
			      "the clock showed %s when the store was last used, and %s at this start; check the time "
			      "now with `timedatectl`, since deletion by age waits only an hour",
			      from, to);
	if (json_get_flag(status, "clock_differs"))
		doctor_report(doctor, HEALTH_WARNING,
			      "the clock is over five minutes from that of the fleet's server; check the time on both");
}

static void check_fleet(struct doctor *doctor)
{
	AUTO(json_decrefp) json_t *status = NULL;
	const json_t *name;
	struct error err;
	size_t i;

	doctor->topic = "fleet";
	if (cli_fleet_status(doctor->cli, &status, &err) < 0)
		doctor_report(doctor, HEALTH_WARNING, "%s", err.text);
	json_array_foreach(json_object_get(json_array_get(json_object_get(status, "items"), 0), "differing_settings"),
			   i, name)
		doctor_report(doctor, HEALTH_WARNING,
			      "the settings of the list %s differ between hosts, so the same mail may get other "
			      "verdicts; give [list %s] the same section on each, and reload",
			      json_string_value(name), json_string_value(name));
	if (json_get_string(status, "fleet_error"))
		return;
	json_array_foreach(json_object_get(status, "missing_hosts"), i, name)
		doctor_report(doctor, HEALTH_WARNING,
			      "the host %s is silent; start its daemon or, if it is gone for good, take it out with "
			      "`bloomgate fleet forget`",
			      json_string_value(name));
}

static void check_status(struct doctor *doctor, const json_t *status)
{
	json_int_t failed = json_integer_value(json_object_get(status, "failed_lookups"));
	json_int_t dropped = json_integer_value(json_object_get(status, "audit_dropped"));
	const json_t *fleet = json_object_get(status, "fleet");
	struct slice version = json_get_text(status, "version");

	if (slice_is_word(version, BLOOMGATE_VERSION))
		doctor_report(doctor, HEALTH_OK, "it is running");
	else
		doctor_report(doctor, HEALTH_WARNING, "it is version %s, and this command %s; restart it", version.data,
			      BLOOMGATE_VERSION);
	if (json_get_flag(status, "read_only"))
		doctor_report(
			doctor, HEALTH_PROBLEM,
			"it started on a read-only state directory, so it takes no changes and audits nothing; make "
			"the directory writable, and restart it");
	if (failed)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "%lld lookups have failed since it started; see its log, and run: bloomgate store verify",
			      failed);
	if (dropped)
		doctor_report(doctor, HEALTH_WARNING,
			      "%lld audit records were lost since it started; see its log, and check the disk",
			      dropped);
	if (json_get_count(status, "trigger_events_dropped"))
		doctor_report(
			doctor, HEALTH_WARNING,
			"triggers have missed %s events since it started, so their counts were too low; see its log",
			format_count(json_get_count(status, "trigger_events_dropped")).text);
	if (fleet && !json_get_flag(fleet, "connected"))
		doctor_report(doctor, HEALTH_PROBLEM,
			      "it cannot reach the fleet's server; for the cause, run: bloomgate fleet status");
	check_clock(doctor, status);
}

void doctor_check_daemon(struct doctor *doctor)
{
	AUTO(json_decrefp) json_t *status = NULL;
	struct error err;
	int answered = admin_ask_daemon(&doctor->cli->admin, "status", json_object(), &status, &err);

	doctor->topic = "daemon";
	if (answered > 0)
		check_status(doctor, status);
	else if (answered < 0)
		doctor_report(doctor, HEALTH_PROBLEM, "%s", err.text);
	else if (access(doctor->cli->admin.dir, W_OK) < 0 && errno == EROFS)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "%s is read-only, so a daemon has no control socket there and takes no changes; make it "
			      "writable, and restart the daemon",
			      doctor->cli->admin.dir);
	else
		doctor_report(doctor, HEALTH_PROBLEM,
			      "it is not running; start it with `systemctl start bloomgate`, or run bloomgate-milter");
	check_fleet(doctor);
}
