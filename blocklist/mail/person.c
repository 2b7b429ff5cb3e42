#include "blocklist/mail/person.h"

#include <strings.h>

#include "base/words.h"
#include "blocklist/mail/local.h"

static bool is_in_name(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || ascii_is_among(c, "-_") || c & 0x80;
}

static bool is_own_local_part(const struct person *person, struct slice local, size_t user_len)
{
	struct slice mailboxes[3];

	for (size_t i = local_mailboxes(local, person->delimiters, mailboxes); i--;)
		if (mailboxes[i].len == user_len)
			return true;
	return false;
}

/* The length of the person's address at the start of the text, or 0. */
static size_t mention_length(const struct person *person, struct slice text)
{
	const struct entry *own = &person->address;
	size_t domain = after_last(entry_slice(own), '@').len + 1, user = own->len - domain, at = user;

	if (text.len < own->len || strncasecmp(text.data, own->text, user) != 0)
		return 0;
	while (at < text.len && text.data[at] != '@' && !ascii_is_space(text.data[at]))
		at++;
	if (text.len - at < domain || strncasecmp(text.data + at, own->text + user, domain) != 0 ||
	    !is_own_local_part(person, slice_make(text.data, at), user))
		return 0;

	size_t end = at + domain, next = end + (end < text.len && text.data[end] == '.');

	return next < text.len && is_in_name(text.data[next]) ? 0 : end;
}

bool person_is(const struct person *person, struct slice text)
{
	return text.len && mention_length(person, text) == text.len;
}

static bool may_start(struct slice text, size_t at)
{
	return !at || !(is_in_name(text.data[at - 1]) || text.data[at - 1] == '.');
}

bool person_redact(const struct person *person, struct slice text, struct buf *out)
{
	size_t copied = 0;

	for (size_t at = 0; at < text.len; at++) {
		size_t len = may_start(text, at) ? mention_length(person, slice_skip(text, at)) : 0;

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

bool person_next_candidate(struct slice text, size_t *at, struct entry *address_r)
{
	while (has_char(slice_skip(text, *at), '@')) {
		size_t start = (*at)++, end = start;

		if (!may_start(text, start))
			continue;
		while (text.data[end] != '@' && !ascii_is_space(text.data[end]))
			end++;
		if (text.data[end++] != '@')
			continue;
		while (end < text.len && (is_in_name(text.data[end]) || (text.data[end] == '.' && end + 1 < text.len &&
									 is_in_name(text.data[end + 1]))))
			end++;
		if (!entry_parse(slice_make(text.data + start, end - start), address_r) &&
		    address_r->kind == ENTRY_ADDRESS)
			return true;
	}
	return false;
}
