/* Turns the keys of an access map into entries with their actions. */
#pragma once

#include "tools/loader/formats/format.h"
#include "tools/loader/formats/seen_keys.h"

struct access_keys {
	bool numbers_are_codes; /* and not OK, as a number alone is to Postfix */
	bool first_counts; /* later lines for a key are skipped */
	bool is_literal; /* no key is a pattern */
	struct seen_keys seen;
};

/* `line` is for reports. */
int access_keys_emit(struct access_keys *keys, struct slice key, struct slice action, struct slice line,
		     struct sink *sink);
