#include "tools/cli/doctor/doctor.h"

static void check_settings(struct doctor *doctor, const struct view *view, const struct trigger_config *trigger)
{
	const struct list on = view_find_or_default(view, trigger->on);
	struct error err;

	if (view_check_trigger(view, trigger, &err) < 0)
		doctor_report(doctor, HEALTH_PROBLEM, "%s", err.text);
	else if (*trigger->on && (view->config->shadow || list_in_shadow(&on, env_now(view->env))))
		doctor_report(doctor, HEALTH_WARNING,
			      "%s counts nothing while the list %s is paused or in shadow mode; for a trial, put only "
			      "the list %s in shadow mode",
			      trigger->name, trigger->on, trigger->add);
	else if (*trigger->on && !list_kinds(&on))
		doctor_report(doctor, HEALTH_WARNING,
			      "%s counts nothing, since the list %s is empty; run: bloomgate add %s ENTRY",
			      trigger->name, trigger->on, trigger->on);
	else if (!*trigger->on && doctor->has_proxy_filter)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "with smtpd_proxy_filter, the milter sees no end of a message, so %s counts nothing; use "
			      "content_filter instead",
			      trigger->name);
	else
		doctor_report(doctor, HEALTH_OK, "%s adds to %s at %s", trigger->name, trigger->add,
			      trigger->count.text);
}

void doctor_check_triggers(struct doctor *doctor, const struct view *view)
{
	AUTO(json_decrefp) json_t *reply = NULL;
	struct error ignored;
	const json_t *row;
	size_t i;

	doctor->topic = "triggers";
	for (i = 0; i < view->config->trigger_count; i++)
		check_settings(doctor, view, &view->config->triggers[i]);
	if (!i || admin_ask_daemon(&doctor->cli->admin, "triggers", json_object(), &reply, &ignored) <= 0)
		return;
	json_array_foreach(json_object_get(reply, "items"), i, row)
		if (json_get_count(row, "withheld"))
			doctor_report(doctor, json_get_string(row, "stopped_until") ? HEALTH_PROBLEM : HEALTH_WARNING,
				      "%s has reached its limit of %s, which has kept back %s of its listings since "
				      "the start; "
				      "read `bloomgate triggers`, and if its listings are right, raise `limit`",
				      json_get_string(row, "trigger"), json_get_string(row, "limit"),
				      format_count(json_get_count(row, "withheld")).text);
}
