/* What a trigger may count. Strangers choose what a trap receives, and must not get anyone else blocked. */
#pragma once

#include "blocklist/verdict/verdict.h"

enum guard_result {
	GUARD_SPARES,
	GUARD_COUNTS, /* with the entry that would be listed */
	GUARD_NEEDS_SPF, /* ask again with the mail's `spf` */
};

/* What is in doubt, as after a failed lookup, is spared. It asks no DNS. */
enum guard_result guards_check(struct judge *judge, const struct view *view, const struct trigger_config *trigger,
			       const struct envelope *mail, struct entry *key_r);
