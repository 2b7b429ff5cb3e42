/* What the action beside an entry comes to in a list. */
#pragma once

#include "tools/loader/formats/format.h"

struct entry_action {
	enum key_state state;
	struct slice rule; /* as it is stored; empty if the state says it all */
	const char
		*skipped; /* if not NULL, why the line is skipped; the entry then only shields itself from wider ones */
	bool was_mended; /* the text had to be made safe for an MTA */
};

/* The rule is valid until `space` is used again. */
struct entry_action entry_action_of(struct slice action, const struct feed_options *options, struct buf *space);
