#include "base/version.h"
#include "tools/cli/doctor/doctor.h"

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
	if (failed)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "%lld lookups have failed since it started; see its log, and run: bloomgate store verify",
			      failed);
	if (dropped)
		doctor_report(doctor, HEALTH_WARNING,
			      "%lld audit records were lost since it started; see its log, and check the disk",
			      dropped);
	if (fleet && !json_get_flag(fleet, "connected"))
		doctor_report(doctor, HEALTH_PROBLEM,
			      "it cannot reach the fleet's server; for the cause, run: bloomgate fleet status");
}

void doctor_check_daemon(struct doctor *doctor)
{
	AUTO(json_decrefp) json_t *status = NULL;
	struct error err;
	int answered = admin_ask_daemon(&doctor->cli->admin, json_pack("{s:s}", "op", "status"), &status, &err);

	doctor->topic = "daemon";
	if (answered > 0)
		check_status(doctor, status);
	else if (answered < 0)
		doctor_report(doctor, HEALTH_PROBLEM, "%s", err.text);
	else
		doctor_report(doctor, HEALTH_PROBLEM,
			      "it is not running; start it with `systemctl start bloomgate`, or run bloomgate-milter");
}
