/* Mail addresses in running text, such as a log. Each is spelt as an entry of a list would be. */
#include <unistr.h>

#include "blocklist/mail/entry.h"
#include "store/bloom/bloom.h"
#include "tools/filter/tokens.h"

/* Any of / ? & | is legal in a local part, but in text it nearly always stands before one. */
#define LOCAL_MARKS "._+-='%#$!*^~"
#define LEADING_NOISE ".='%#$!*^~"
#define DOMAIN_MARKS ".-_"
#define QUOTED_LOCAL_MAX 66

static bool is_letter(ucs4_t character)
{
	return (character | 0x20) - 'a' < 26;
}

static bool is_among(ucs4_t character, const char *marks)
{
	return character && character < 0x80 && strchr(marks, (int)character);
}

static bool belongs(ucs4_t character, const char *marks)
{
	if (character >= 0x80)
		return is_word_character(character);
	return is_letter(character) || character - '0' < 10 || is_among(character, marks);
}

static const char *local_start(const char *limit, const char *at)
{
	const char *start = at, *before;
	ucs4_t character;

	if (at - limit > 2 && at[-1] == '"') {
		limit = at - limit > QUOTED_LOCAL_MAX ? at - QUOTED_LOCAL_MAX : limit;
		before = memrchr(limit, '"', (size_t)(at - 1 - limit));
		return before ? before : at;
	}
	while ((before = (const char *)u8_prev(&character, (const uint8_t *)start, (const uint8_t *)limit)) &&
	       belongs(character, LOCAL_MARKS))
		start = before;
	return start;
}

static const char *domain_end(const char *start, const char *limit)
{
	const char *end = start;

	for (ucs4_t character; start < limit;) {
		start += u8_mbtouc(&character, (const uint8_t *)start, (size_t)(limit - start));
		if (!belongs(character, DOMAIN_MARKS))
			break;
		if (character != '.' && character != '-' && character != '_')
			end = start;
	}
	return end;
}

static int put_address(struct tokenizer *tokenizer, const char *start, const char *end, struct error *err)
{
	while (is_among((unsigned char)*start, LEADING_NOISE))
		start++;

	struct slice text = slice_make(start, (size_t)(end - start));
	struct entry entry;

	if (*start == '@')
		return 0;
	if (entry_fold_simple_address(text, entry.text)) {
		text.data = entry.text;
	} else if (!entry_parse(text, &entry)) {
		text = entry_slice(&entry);
	} else {
		char *lower = buf_reserve(&tokenizer->folded, text.len);

		if (!lower)
			return error_no_memory(err);
		for (size_t i = 0; i < text.len; i++)
			lower[i] = ascii_lower(text.data[i]);
		text.data = lower;
	}
	tokenizer_put(tokenizer, bloom_hash(text));
	return 0;
}

/* Where the value starts if this reads as `name=value`; else NULL. The @ ends the search. */
static const char *after_name(const char *start)
{
	const char *end = start;

	while (is_letter((unsigned char)*end) || *end == '_')
		end++;
	return end > start && *end == '=' ? end + 1 : NULL;
}

int scan_addresses(struct tokenizer *tokenizer, struct slice text, struct error *err)
{
	const char *limit = text.data + text.len;

	for (const char *at; (at = memchr(text.data, '@', text.len)); text = slice_make(at + 1, limit - at - 1)) {
		const char *start = local_start(text.data, at), *end = domain_end(at + 1, limit);
		const char *value = after_name(start);

		if (end == at + 1)
			continue;
		/* from=ann@example.com is an address, but more likely it holds one. */
		if (put_address(tokenizer, start, end, err) < 0 ||
		    (value && put_address(tokenizer, value, end, err) < 0))
			return -1;
	}
	return 0;
}
