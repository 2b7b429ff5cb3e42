/* Holds the lists to what Postfix's settings ask of them. */
#include "blocklist/mail/rule.h"
#include "blocklist/state/lists/contents.h"
#include "tools/cli/doctor/doctor.h"

static int stop_at_hold(void *context, const struct list_item *item, struct error *err)
{
	struct rule rule;

	return item->said.state != KEY_LISTED || rule_parse(item->said.rule, &rule) || rule.action != ACTION_QUARANTINE;
}

static bool quarantines(const struct view *view, const struct list *list)
{
	struct error ignored;

	return list->settings.action == ACTION_QUARANTINE ||
	       (list->settings.action == ACTION_MAP &&
		list_items_each(view, list, slice_of(""), false, stop_at_hold, NULL, &ignored) == 0);
}

static void check_list(struct doctor *doctor, const struct view *view, const struct list *list)
{
	const struct postfix_facts *facts = &doctor->postfix;
	const char *name = list->settings.name;

	if (json_object_get(facts->asked, name) && (list->settings.by_name || facts->only_by_name))
		return;
	if (list->settings.by_name)
		doctor_report(
			doctor, HEALTH_WARNING,
			"the list %s has by-name = yes, but Postfix never asks it; run the commands that `bloomgate "
			"import postfix` prints, name it in a policy_context, or drop it",
			name);
	else if (facts->only_by_name && list_kinds(list) && !list_allows(list) &&
		 !config_serves_list(view->config, name))
		doctor_report(doctor, HEALTH_WARNING,
			      "the list %s stops no mail, since Postfix asks only lists by name; add the milter to "
			      "smtpd_milters",
			      name);
	else if (facts->has_later_milter && quarantines(view, list))
		doctor_report(
			doctor, HEALTH_WARNING,
			"the list %s quarantines, and Postfix does not show the end of such mail to the milters after "
			"ours, such as a virus scanner; put ours last in smtpd_milters",
			name);
}

void doctor_check_postfix_lists(struct doctor *doctor, const struct view *view)
{
	const char *name;
	json_t *setting;

	doctor->topic = "postfix";
	json_object_foreach(doctor->postfix.asked, name, setting)
		if (!view_find(view, name) && !list_is_built_in(slice_of(name)))
			doctor_report(
				doctor, HEALTH_PROBLEM,
				"%s has policy_context=list:%s, but there is no such list, so mail that gets there "
				"is deferred; mend the name, or make the list",
				json_string_value(setting), name);
	for (size_t i = 0; doctor->postfix.asked && i < view->list_count; i++)
		check_list(doctor, view, &view->lists[i]);
}
