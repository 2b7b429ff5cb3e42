#include "blocklist/action.h"

const char *action_name(enum action action)
{
	static const char *const names[ACTIONS] = {
		"accept", "log", "tag", "quarantine", "tempfail", "discard", "reject", "allow",
	};

	return names[action];
}

bool action_from_name(struct slice name, enum action *action_r)
{
	for (enum action action = 0; action < ACTIONS; action++) {
		if (slice_is_word(name, action_name(action))) {
			*action_r = action;
			return true;
		}
	}
	return false;
}

const char *role_name(enum role role)
{
	return role == ROLE_ENVELOPE ? "envelope" : role == ROLE_HEADERS ? "headers" : "recipient";
}

bool role_from_name(struct slice name, enum role *role_r)
{
	for (unsigned role = ROLE_ENVELOPE; role <= ROLE_RECIPIENT; role <<= 1) {
		if (slice_is_word(name, role_name(role))) {
			*role_r = role;
			return true;
		}
	}
	return false;
}

json_t *roles_json(unsigned roles)
{
	json_t *names = json_array();

	for (unsigned role = ROLE_ENVELOPE; role <= ROLE_RECIPIENT; role <<= 1)
		if (roles & role)
			json_array_append_new(names, json_string(role_name(role)));
	return names;
}
