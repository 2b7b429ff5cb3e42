#include "blocklist/mail/classify.h"

#include <libpsl.h>

#include "base/lanes.h"
#include "base/words.h"
#include "blocklist/mail/digest.h"
#include "blocklist/mail/domain.h"

static bool is_letter(char c)
{
	return ascii_is_letter(c) || (c & 0x80);
}

static bool is_known_suffix(const char *suffix)
{
	return psl_is_public_suffix2(psl_builtin(), suffix, PSL_TYPE_ICANN | PSL_TYPE_NO_STAR_RULE);
}

static bool is_domain(struct slice word)
{
	char name[DOMAIN_MAX + 1];
	const char *last = NULL, *second_last = name;

	word = slice_skip(word, slice_starts_with(word, slice_of("*.")));
	word.len -= word.len && word.data[word.len - 1] == '.';
	if (word.len > DOMAIN_MAX)
		return false;
	for (size_t i = 0; i < word.len; i++) {
		name[i] = ascii_lower(word.data[i]);
		if (name[i] == '.') {
			second_last = last ? last : name;
			last = &name[i + 1];
		} else if (!is_letter(name[i]) && !has_char(slice_of("0123456789-_"), name[i])) {
			return false;
		}
	}
	name[word.len] = '\0';
	if (!last || !*last)
		return false;
	/* Some countries, such as za, are on the list only with their second levels. */
	return is_one_of(slice_of(last), "example test invalid local internal") || (*last & 0x80) ||
	       is_known_suffix(last) || is_known_suffix(second_last);
}

bool is_top_level_domain(struct slice word)
{
	char name[DOMAIN_MAX + 1];

	return consists_of(word, "abcdefghijklmnopqrstuvwxyz0123456789-") && slice_copy(word, name, sizeof(name)) &&
	       is_known_suffix(name);
}

enum shape shape_of(struct slice word)
{
	if (has_char(word, '@'))
		return word.data[0] != '@' || has_char(word, '.') ? SHAPE_ADDRESS : SHAPE_NONE;
	return is_digest(word) ? SHAPE_DIGEST : is_domain(word) ? SHAPE_DOMAIN : SHAPE_NONE;
}

bool may_be_entry(struct slice word)
{
	if (has_char(word, '@'))
		return word.len > 1;
	for (size_t i = 0; i + 2 < word.len; i++)
		if (word.data[i] == '.' && is_letter(word.data[i + 1]) && word.data[i + 2] != '.')
			return true;
	return (word.len >= 16 && consists_of(word, "0123456789abcdefABCDEF")) || shape_of(word) != SHAPE_NONE;
}

static lanes is_not_bare(lanes bytes)
{
	return (lanes) ~(((lanes)((bytes | 0x20) - 'a') < 26) | ((lanes)(bytes - '0') < 10) |
			 ((lanes)(bytes - '-') < 2) | (bytes == '+') | (bytes == '@') | (bytes == '_'));
}

static lanes is_at_sign(lanes bytes)
{
	return (lanes)(bytes == '@');
}

bool is_bare_entry(struct slice text)
{
	return lanes_find(text, is_not_bare) == text.len &&
	       (lanes_find(text, is_at_sign) < text.len ? text.len > 1 : may_be_entry(text) && !is_ip_address(text));
}

bool is_ip_address(struct slice word)
{
	if (slice_starts_with_word(word, "IPv6:") || slice_starts_with_word(word, "[IPv6:"))
		return true;
	if (!has_char(word, '@'))
		word = before_first(word, '%'); /* a zone */
	if (has_char(word, ':'))
		return consists_of(word, "0123456789abcdefABCDEF:./[]");
	return word.len && (ascii_is_digit(word.data[0]) || word.data[0] == '[') &&
	       consists_of(word, has_char(word, '.') ? "0123456789./[]*-" : "0123456789/[]");
}

bool is_digest(struct slice word)
{
	enum digest_kind kind;
	struct key128 key;

	return !has_char(word, '.') && digest_parse(word, &kind, &key);
}

bool is_regular_expression(struct slice text)
{
	struct slice flags = after_last(text, '/');

	return text.len > flags.len + 1 && text.data[0] == '/' && (!flags.len || consists_of(flags, "imsxAEUX"));
}

bool is_mangled_entry(struct slice text)
{
	static const char *const signs[] = { "[at]", "(at)", " at ", "[dot]", "(dot)", "[.]", "(.)", ".." };

	if (!text.len || !ascii_is_letter(text.data[text.len - 1]) ||
	    !(has_char(text, '.') || memmem(text.data, text.len, "dot", 3)))
		return false;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (memmem(text.data, text.len, signs[i], strlen(signs[i])))
			return true;
	return false;
}
