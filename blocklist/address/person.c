#include "blocklist/address/person.h"

#include <strings.h>

#include "base/words.h"

static bool is_in_name(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || ascii_is_among(c, "-_") || c & 0x80;
}

/* The length of the person's address at the start of the text, or 0. */
static size_t mention_length(const struct entry *person, struct slice text)
{
	size_t domain = after_last(entry_slice(person), '@').len + 1, user = person->len - domain, at = user;

	if (text.len < person->len || strncasecmp(text.data, person->text, user) != 0)
		return 0;
	if (text.data[user] == '+')
		while (at < text.len && text.data[at] != '@' && !ascii_is_space(text.data[at]))
			at++;
	if (text.len - at < domain || strncasecmp(text.data + at, person->text + user, domain) != 0)
		return 0;

	size_t end = at + domain, next = end + (end < text.len && text.data[end] == '.');

	return next < text.len && is_in_name(text.data[next]) ? 0 : end;
}

bool person_is(const struct entry *person, struct slice text)
{
	return text.len && mention_length(person, text) == text.len;
}

bool person_redact(const struct entry *person, struct slice text, struct buf *out)
{
	size_t copied = 0;

	for (size_t at = 0; at < text.len; at++) {
		bool inside = at && (is_in_name(text.data[at - 1]) || text.data[at - 1] == '.');
		size_t len = inside ? 0 : mention_length(person, slice_skip(text, at));

		if (!len)
			continue;
		buf_append(out, text.data + copied, at - copied);
		/* No longer than the shortest address, so that the text stays within its limit. */
		buf_append_string(out, "***");
		copied = at + len;
		at = copied - 1;
	}
	if (copied)
		buf_append_slice(out, slice_skip(text, copied));
	return copied > 0;
}
