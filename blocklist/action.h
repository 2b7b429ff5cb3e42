/* What a list does to mail, and which addresses it is asked about. */
#pragma once

#include <jansson.h>

#include "base/slice.h"

/* Weakest first. The numbers are stored: never change them. */
enum action {
	ACTION_ACCEPT,
	ACTION_LOG,
	ACTION_TAG,
	ACTION_QUARANTINE,
	ACTION_TEMPFAIL,
	ACTION_DISCARD,
	ACTION_REJECT,
	ACTION_ALLOW,
	ACTIONS,
};

/* Bits, for a list's `check` setting. They are stored too. */
enum role { ROLE_ENVELOPE = 1, ROLE_HEADERS = 2, ROLE_RECIPIENT = 4 };

const char *action_name(enum action action);
bool action_from_name(struct slice name, enum action *action_r);
const char *role_name(enum role role);
bool role_from_name(struct slice name, enum role *role_r);
/* An array of the names of the roles in a set. NULL if memory runs out. */
json_t *roles_json(unsigned roles);
