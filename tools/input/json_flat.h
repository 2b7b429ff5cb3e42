/* The tuned path for the usual line of JSON Lines: one object with nothing nested and no escapes. yajl reads the rest.
 */
#pragma once

#include "base/slice.h"

struct json_member {
	struct slice key, value;
	bool is_string;
};

/* Takes such a line and its LF off `rest`, and returns the number of its members. After 0, `rest` is of no use. */
size_t json_take_flat_line(struct slice *rest, struct json_member *members_r, size_t most);
