/* The table of the types of entry. A new type is a row here, and a file with its functions. */
#include "blocklist/address/classify.h"
#include "blocklist/address/syntax.h"
#include "blocklist/address/wide.h"

/* The first that claims a text has the say. */
static const struct entry_type {
	bool (*claims)(struct slice text); /* NULL for all that is left */
	const char *refusal; /* why no list can hold it; or else the rest is set */
	unsigned kinds;
	const char *(*spell)(struct slice text, struct entry *entry_r);
	const char *(*too_wide)(const struct wide_guard *guard, const struct entry *entry);
} types[] = {
	{ is_digest, "a digest, which only a feed can hold" },
	{ is_regular_expression, "a regular expression" },
	{ is_ip_address, "an IP address, which is not a sender" },
	{ NULL, NULL, ENTRY_PLAIN_KINDS, entry_spell_name, wide_guard_name },
};

static struct slice without_outer_quotes(struct slice text)
{
	if (text.len >= 2 && text.data[0] == '"' && syntax_quoted_length(text) == text.len)
		return slice_trim(slice_make(text.data + 1, text.len - 2));
	return text;
}

const char *entry_parse_plain(struct slice text, struct entry *entry_r)
{
	const struct entry_type *type = types;

	text = without_outer_quotes(slice_trim(text));
	if (!text.len)
		return "empty";
	while (type->claims && !type->claims(text))
		type++;
	return type->refusal ? type->refusal : type->spell(text, entry_r);
}

const char *wide_guard_entry(const struct wide_guard *guard, const struct entry *entry)
{
	const struct entry_type *type = types;

	while (!(type->kinds & entry->kind))
		type++;
	return type->too_wide(guard, entry);
}
