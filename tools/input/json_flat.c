#include "tools/input/json_flat.h"

#include "base/lanes.h"

static lanes ends_string(lanes bytes)
{
	return (lanes)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

static inline bool take(struct slice *rest, char c)
{
	bool found = rest->len && rest->data[0] == c;

	if (found)
		*rest = slice_skip(*rest, 1);
	return found;
}

/* One space may stand before it. */
static inline bool take_sign(struct slice *rest, char c)
{
	return take(rest, c) || (take(rest, ' ') && take(rest, c));
}

LANES_INLINE bool end_string(struct slice *rest, struct slice *text_r)
{
	*text_r = slice_make(rest->data, lanes_find(*rest, ends_string));
	*rest = slice_skip(*rest, text_r->len);
	return take(rest, '"');
}

static inline bool take_digits(struct slice *rest)
{
	size_t before = rest->len;

	while (rest->len && ascii_is_digit(rest->data[0]))
		*rest = slice_skip(*rest, 1);
	return rest->len < before;
}

static inline bool take_literal(struct slice *rest, const char *word)
{
	bool found = slice_starts_with(*rest, slice_of(word));

	*rest = slice_skip(*rest, found ? strlen(word) : 0);
	return found;
}

/* A number without an exponent, true, false or null. */
static inline bool take_other(struct slice *rest, struct slice *text_r)
{
	const char *start = rest->data;
	bool found = take_literal(rest, "true") || take_literal(rest, "false") || take_literal(rest, "null");

	if (!found) {
		take(rest, '-');
		found = (take(rest, '0') || take_digits(rest)) && (!take(rest, '.') || take_digits(rest));
	}
	*text_r = slice_make(start, rest->data - start);
	return found;
}

size_t json_take_flat_line(struct slice *rest_r, struct json_member *members_r, size_t most)
{
	struct slice rest = *rest_r;
	size_t count = 0;

	for (char sign = '{'; count < most && take(&rest, sign); sign = ',') {
		struct json_member *member = &members_r[count++];

		if (!take_sign(&rest, '"') || !end_string(&rest, &member->key) || !take_sign(&rest, ':'))
			return 0;
		member->is_string = take_sign(&rest, '"');
		if (!(member->is_string ? end_string(&rest, &member->value) : take_other(&rest, &member->value)))
			return 0;
	}
	count = take_sign(&rest, '}') && take(&rest, '\n') ? count : 0;
	*rest_r = rest;
	return count;
}
