#include "blocklist/service/why/query.h"

#include "base/words.h"
#include "blocklist/mail/address.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/domain.h"

const char *query_kind_name(enum query_kind kind)
{
	static const char *const names[] = { "reference", "queue_id", "address", "domain", "client", "name" };

	return names[kind];
}

/* Postfix's, short or long, and Sendmail's. */
static bool is_queue_id(struct slice text)
{
	bool has_digit = false;

	for (size_t i = 0; i < text.len; i++) {
		if (!ascii_is_letter(text.data[i]) && !ascii_is_digit(text.data[i]))
			return false;
		has_digit |= ascii_is_digit(text.data[i]);
	}
	return text.len >= 6 && text.len <= 32 && (has_digit || consists_of(text, "ABCDEF"));
}

/* Mail may have an address that could be no entry. */
static bool looks_like_address(struct slice text)
{
	struct slice rest = text;

	if (!text.len || take_word(&rest).len != text.len)
		return false;
	if (text.data[0] == '<')
		return text.data[text.len - 1] == '>';
	return has_char(text, '@') && before_first(text, '@').len && after_last(text, '@').len;
}

/* Returns false if the text is no address and no domain. */
static bool read_address(struct slice text, enum query_kind *kind_r)
{
	struct entry entry;

	*kind_r = QUERY_ADDRESS;
	if (entry_parse_for(text, role_type(ROLE_ENVELOPE)->kinds, &entry) ||
	    (entry.kind & (ENTRY_PATTERNS | ENTRY_ANY)))
		return looks_like_address(text);
	if (entry.kind & ENTRY_DOMAIN_KINDS)
		*kind_r = QUERY_DOMAIN;
	return entry.kind != ENTRY_DOMAIN || strchr(entry.text, '.') || is_top_level_domain(entry_slice(&entry));
}

int query_read(struct slice text, unsigned role, uint64_t now, struct query *query_r, struct error *err)
{
	struct network network;

	query_r->text = text = trim_blanks(text);

	const char *no_network = network_parse(text, &network);

	if (references_find(text, now, &query_r->references, err) < 0)
		return -1;
	if (query_r->references.count)
		query_r->kind = QUERY_REFERENCE;
	else if ((!role || role_is(role, TRAIT_IP)) && !no_network)
		query_r->kind = QUERY_CLIENT;
	else if (role && !role_is(role, TRAIT_ADDRESS))
		query_r->kind = QUERY_NAME;
	else if (!role && is_queue_id(text))
		query_r->kind = QUERY_QUEUE_ID;
	else if (no_network && has_char(text, '/') && network_of_client(before_first(text, '/'), &network))
		return error_code(err, EINVAL, "'%.*s' is %s", (int)smaller(text.len, 200), text.data, no_network);
	else if (!read_address(text, &query_r->kind))
		return error_code(err, EINVAL,
				  "that is no address, domain, IP address or queue ID, and it holds no whole reference "
				  "such as 1K3EG3DBBVW-074GF96");
	return 0;
}
