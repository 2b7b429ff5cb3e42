/* The table of the types of entry. A new type is a row here, and a file with its functions. */
#include "base/text.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/network.h"
#include "blocklist/mail/pattern.h"
#include "blocklist/mail/syntax.h"
#include "blocklist/mail/wide.h"

static bool is_star(struct slice text)
{
	return slice_is_word(text, "*");
}

static bool is_null_sender(struct slice text)
{
	return slice_is_word(text, "<>");
}

static bool has_wildcard(struct slice text)
{
	return text.len && text.data[0] != '"' && (has_char(text, '*') || has_char(text, '?'));
}

static bool is_one_ip_address(struct slice text)
{
	return is_ip_address(text) && !has_char(text, '/') && !has_wildcard(text);
}

static const char *spell_sign(struct slice text, struct entry *entry_r)
{
	entry_set(entry_r, is_star(text) ? ENTRY_ANY : ENTRY_NULL, text);
	return NULL;
}

static const char *spell_literal(struct slice text, struct entry *entry_r)
{
	AUTO(buf_free) struct buf lower = { 0 };

	if (!text_is_printable(text))
		return "a control character, or bytes that are not UTF-8";
	append_lower_case(&lower, text);
	if (is_regular_expression(buf_slice(&lower)))
		return "a regular expression with an unknown flag";
	entry_set(entry_r, ENTRY_LITERAL, buf_slice(&lower));
	return lower.failed ? "out of memory" : lower.len > ENTRY_MAX ? "too long for a name" : NULL;
}

static const char *wide_any(const struct wide_guard *guard, const struct entry *entry)
{
	return entry->kind == ENTRY_ANY ? "all mail" : NULL;
}

/*
 * Of the types that a list takes, the first that recognises a text and can spell it has the say. If none can, the first
 * that recognised it gives the cause.
 */
static const struct entry_type {
	unsigned kinds;
	unsigned unless; /* it is not for lists that take any of these kinds */
	bool (*recognises)(struct slice text); /* NULL for any text */
	const char *(*spell)(struct slice text, struct entry *entry_r);
	const char *(*too_wide)(const struct wide_guard *guard, const struct entry *entry); /* or NULL */
	bool is_final; /* no later type is tried */
} types[] = {
	{ ENTRY_ANY, 0, is_star, spell_sign, wide_any, true },
	{ ENTRY_NULL, 0, is_null_sender, spell_sign, NULL, true },
	{ ENTRY_REGEX, 0, is_regular_expression, pattern_spell_regex, wide_guard_pattern, true },
	{ ENTRY_NETWORK, 0, is_ip_address, network_spell, network_too_wide },
	{ ENTRY_LITERAL, 0, is_one_ip_address, spell_literal, NULL, true },
	{ ENTRY_PLAIN_KINDS, 0, NULL, entry_parse, wide_guard_name },
	{ ENTRY_GLOB, 0, has_wildcard, pattern_spell_glob, wide_guard_pattern, true },
	{ ENTRY_LITERAL, ENTRY_DOMAIN, NULL, spell_literal, NULL },
};

static struct slice without_outer_quotes(struct slice text)
{
	if (text.len >= 2 && text.data[0] == '"' && syntax_quoted_length(text) == text.len)
		return slice_trim(slice_make(text.data + 1, text.len - 2));
	return text;
}

const char *entry_parse_plain(struct slice text, struct entry *entry_r)
{
	text = without_outer_quotes(slice_trim(text));
	return !text.len                     ? "empty"
	       : is_digest(text)             ? "a digest, which only a feed can hold"
	       : is_regular_expression(text) ? "a regular expression"
	       : is_ip_address(text)         ? "an IP address, which is not a sender"
					     : entry_spell_name(text, entry_r);
}

const char *entry_parse_for(struct slice text, unsigned kinds, struct entry *entry_r)
{
	const char *first_cause = NULL;

	text = slice_trim(text);
	if (!text.len)
		return "empty";
	for (const struct entry_type *type = types; type < types + COUNT_OF(types); type++) {
		if (!(type->kinds & kinds) || (type->unless & kinds) || (type->recognises && !type->recognises(text)))
			continue;

		const char *cause = type->spell(text, entry_r);

		if (!cause && !(entry_r->kind & kinds))
			cause = "a mail address, where the name of a host belongs";
		entry_r->is_host = !(kinds & ENTRY_ADDRESS);
		if (!cause || type->is_final)
			return cause;
		first_cause = first_cause ? first_cause : cause;
	}
	return first_cause;
}

bool entry_is_pattern(struct slice text)
{
	return is_regular_expression(text) || (has_wildcard(text) && !is_star(text));
}

const char *wide_guard_entry(const struct wide_guard *guard, const struct entry *entry)
{
	const struct entry_type *type = types;

	while (!(type->kinds & entry->kind))
		type++;
	return type->too_wide ? type->too_wide(guard, entry) : NULL;
}
