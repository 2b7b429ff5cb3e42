#include "blocklist/mail/envelope.h"

#include "base/words.h"

const char *spf_result_name(enum spf_result result)
{
	static const char *const names[SPF_RESULTS] = { NULL,   "none",     "neutral",   "pass",
							"fail", "softfail", "temperror", "permerror" };

	return names[result];
}

int envelope_keep(struct envelope *envelope, struct buf *storage, struct error *err)
{
	struct slice *texts[] = { &envelope->client, &envelope->client_name, &envelope->helo,    &envelope->login,
				  &envelope->sender, &envelope->recipient,   &envelope->queue_id };
	size_t at = 0;

	buf_clear(storage);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buf_append_slice(storage, *texts[i]);
	for (size_t i = 0; i < COUNT_OF(texts); at += texts[i++]->len)
		*texts[i] = storage->failed ? slice_of("") : slice_make(buf_slice(storage).data + at, texts[i]->len);
	return buf_check(storage, err);
}

struct slice envelope_verified_name(const struct envelope *envelope)
{
	struct slice name = envelope->client_name;

	return slice_starts_with(name, slice_of("[")) || slice_is_word(name, "unknown") ? slice_of("") : name;
}

struct slice mail_path_address(const struct mail_path *path)
{
	/* Only the MTA knows whether it reads `host!user` or `user%host` as an address. */
	if (!has_char(path->seen, '@') && has_char(path->parsed, '@'))
		return path->parsed;

	/* Without its brackets, a plain address takes the search's fast path. */
	struct slice bare = mail_path_bare(path->seen);
	return bare.len && memchr(bare.data, '>', bare.len) ? path->seen : bare;
}

struct slice mail_path_bare(struct slice seen)
{
	if (seen.len >= 2 && seen.data[0] == '<' && seen.data[seen.len - 1] == '>')
		return slice_make(seen.data + 1, seen.len - 2);
	return seen;
}
