/* What a list does to mail. */
#pragma once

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
	ACTION_MAP = ACTIONS, /* only a list has it: each entry has an action of its own */
};

const char *action_name(enum action action);
/* What then happens to mail: "refused", "held". */
const char *action_participle(enum action action);
bool action_from_name(struct slice name, enum action *action_r);
