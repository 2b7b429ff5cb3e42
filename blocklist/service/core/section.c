#include "blocklist/service/core/section.h"

json_t *section_json(const struct config *config, const char *name)
{
	const struct list_config *section = config_find_list(config, name);

	if (!section)
		return NULL;
	return json_pack("{s:s, s:b}", "action", action_name(section->action), "recipients",
			 role_is(section->roles, TRAIT_RECIPIENT));
}

int section_check(const struct view *view, const char *name, const json_t *section, struct error *err)
{
	const struct list list = view_find_or_default(view, name);
	enum action action = list.settings.action;

	if (!section)
		return 0;
	action_from_name(json_get_text(section, "action"), &action);
	if ((view_find(view, name) ? (action == ACTION_ALLOW) == list_allows(&list) : action == list.settings.action) &&
	    json_get_flag(section, "recipients") == (role_is(list.settings.roles, TRAIT_RECIPIENT)))
		return 0;
	return error_set(err, "the daemon has other settings for the list %s; run `bloomgate reload` first", name);
}
