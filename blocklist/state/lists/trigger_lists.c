/* Whether the lists that triggers name can serve them. A list need have no section, so only a view can tell. */
#include "blocklist/state/lists/view.h"

static int check_blocklist(const struct view *view, const char *name, struct error *err)
{
	const struct list list = view_find_or_default(view, name);

	if (view_check_name(view, name, err) < 0)
		return error_hint(err, "to start it, add the section [list %s]", name);
	return list_allows(&list) ? error_set(err, "the list %s allows; name a list that blocks", name) : 0;
}

static int check_lists(const struct view *view, const struct trigger_config *trigger, struct error *err)
{
	unsigned roles = view_find_or_default(view, trigger->add).settings.roles;

	if ((*trigger->on && check_blocklist(view, trigger->on, err) < 0) ||
	    check_blocklist(view, trigger->add, err) < 0)
		return -1;
	if (roles & trigger->key)
		return 0;
	return error_set(err, "it lists the %s, but the list %s checks %s; name a list with check = %s",
			 role_type(trigger->key)->map, trigger->add, role_type(roles)->name,
			 role_type(trigger->key)->name);
}

int view_check_trigger(const struct view *view, const struct trigger_config *trigger, struct error *err)
{
	if (check_lists(view, trigger, err) == 0)
		return 0;
	err->code = EINVAL;
	return error_wrap(err, "%s: the trigger %s", trigger->origin, trigger->name);
}

int view_check_triggers(const struct view *view, struct error *err)
{
	for (size_t i = 0; i < view->config->trigger_count; i++)
		if (view_check_trigger(view, &view->config->triggers[i], err) < 0)
			return -1;
	return 0;
}
