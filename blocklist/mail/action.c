#include "blocklist/mail/action.h"

const char *action_name(enum action action)
{
	static const char *const names[] = {
		"accept", "log", "tag", "quarantine", "tempfail", "discard", "reject", "allow", "map",
	};

	return names[action];
}

const char *action_participle(enum action action)
{
	static const char *const words[ACTIONS] = { "accepted", "logged",    "tagged",  "held",
						    "deferred", "discarded", "refused", "allowed" };

	return words[action];
}

bool action_from_name(struct slice name, enum action *action_r)
{
	for (enum action action = 0; action <= ACTION_MAP; action++) {
		if (slice_is_word(name, action_name(action))) {
			*action_r = action;
			return true;
		}
	}
	return false;
}
