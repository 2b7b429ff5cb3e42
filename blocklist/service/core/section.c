#include "blocklist/service/core/section.h"

json_t *section_json(const struct config *config, const char *name)
{
	const struct list_config *section = config_find_list(config, name);

	if (!section)
		return NULL;
	return json_pack("{s:s, s:i, s:o?}", "action", action_name(section->action), "roles", (int)section->roles,
			 "remembered", section->remembered ? json_text(slice_of(section->remembered)) : NULL);
}

int section_check(const struct view *view, const char *name, const json_t *section, const char **remembered_r,
		  struct error *err)
{
	const struct list list = view_find_or_default(view, name);
	const char *remembered = view_find(view, name) ? NULL : json_get_string(section, "remembered");
	unsigned roles = (unsigned)json_get_count(section, "roles");
	enum action action = list.settings.action;

	if (remembered_r)
		*remembered_r = remembered;
	if (!section)
		return 0;
	action_from_name(json_get_text(section, "action"), &action);
	if (view_find(view, name)
		    ? (action == ACTION_ALLOW) == list_allows(&list) &&
			      role_is(roles, TRAIT_RECIPIENT) == role_is(list.settings.roles, TRAIT_RECIPIENT)
		    : action == list.settings.action && !(list.settings.roles & ~roles) &&
			      (remembered_r || !remembered))
		return 0;
	return error_set(err, "the daemon has other settings for the list %s; run `bloomgate reload` first", name);
}
