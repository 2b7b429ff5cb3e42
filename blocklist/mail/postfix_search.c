/*
 * Postfix asks a table for an address, for that without its tag, for its domain and each parent, and for its local
 * part with and without the tag. It cuts the text of a client's address short at each colon. Among those keys stand
 * the ones that only a listing, a network, or a table without parent_domain_matches_subdomains can have.
 */
#include "blocklist/mail/postfix_search.h"

#include "base/text.h"
#include "base/words.h"
#include "blocklist/mail/local.h"

struct keys {
	struct search *search;
	unsigned kinds;
	bool routed, failed;
};

static void add(struct keys *keys, unsigned kind, struct slice start, struct slice rest)
{
	const struct search_key key = { .kind = (uint16_t)kind, .wrapped = keys->routed, .routed = keys->routed };
	struct buf *text = &keys->search->spelling;

	if (!(kind & keys->kinds) || start.len + rest.len > ENTRY_MAX)
		return;
	buf_clear(text);
	buf_append_slice(text, start);
	buf_append_slice(text, rest);
	keys->failed |= text->failed || !search_append(keys->search, key, buf_slice(text));
}

static void add_name(struct keys *keys, unsigned kind, struct slice name)
{
	if (name.len && name.data[0] != '@')
		add(keys, kind, slice_of(""), name);
}

static void add_exact_name(struct keys *keys, struct slice name)
{
	add(keys, ENTRY_AT_DOMAIN, slice_of("@"), name);
	add_name(keys, ENTRY_DOMAIN | ENTRY_LITERAL | ENTRY_NETWORK, name);
}

static void add_domain(struct keys *keys, struct slice name)
{
	add_exact_name(keys, name);
	for (const char *dot; name.len && (dot = memchr(name.data + 1, '.', name.len - 1));) {
		name = slice_skip(name, (size_t)(dot + 1 - name.data));
		add(keys, ENTRY_SUBDOMAINS, slice_of("."), name);
		add_name(keys, ENTRY_DOMAIN, name);
	}
}

static int add_host(struct keys *keys, enum role role, struct slice name, struct error *err)
{
	struct network address;

	if (!consists_of(name, "0123456789abcdef.:") || !network_of_client(name, &address)) {
		add_domain(keys, name);
		return 0;
	}
	add_exact_name(keys, name);
	if (search_add_client(keys->search, name, keys->kinds, err) < 0)
		return -1;
	while (role_is(role, TRAIT_IP) && has_char(name, ':')) {
		name.len -= after_last(name, ':').len + 1;
		add_exact_name(keys, name);
	}
	return 0;
}

/* Appends nothing unless the local part needs quotes. */
static void append_quoted(struct buf *out, struct slice local)
{
	bool needs_quotes = !local.len;

	for (size_t i = 0; i < local.len; i++)
		needs_quotes |= ascii_is_among(local.data[i], " ()<>@,;:\\\"[]") ||
				(local.data[i] == '.' && (!i || i + 1 == local.len || local.data[i + 1] == '.'));
	if (!needs_quotes)
		return;
	buf_append_char(out, '"');
	for (size_t i = 0; i < local.len; i++) {
		buf_append_string(out, ascii_is_among(local.data[i], "\\\"") ? "\\" : "");
		buf_append_char(out, local.data[i]);
	}
	buf_append_char(out, '"');
}

static void add_local(struct keys *keys, unsigned kind, struct slice local, struct slice rest)
{
	AUTO(buf_free) struct buf quoted = { 0 };

	append_quoted(&quoted, local);
	keys->failed |= quoted.failed;
	if (quoted.len)
		add(keys, kind, buf_slice(&quoted), rest);
	if (local.len)
		add(keys, kind, local, rest);
}

/* A listing is kept in our own spelling, which for Gmail has no dots. No table has keys of the kind that finds it. */
static void add_listed_spelling(struct keys *keys, struct slice address)
{
	struct entry entry;

	if (!entry_parse(address, &entry) && entry.kind == ENTRY_ADDRESS && !slice_equal(entry_slice(&entry), address))
		add(keys, ENTRY_PUBLISHED, slice_of(""), entry_slice(&entry));
}

static struct slice local_of(struct slice address)
{
	return slice_make(address.data, address.len - after_last(address, '@').len - 1);
}

static void add_address(struct keys *keys, struct slice address, const char *delimiters)
{
	const struct slice local = local_of(address), at_domain = slice_skip(address, local.len);
	const struct slice forms[] = { local, local_without_tag(local, delimiters ? delimiters : "") };
	size_t count = forms[1].len < local.len ? 2 : 1;

	add_listed_spelling(keys, address);
	for (size_t i = 0; i < count; i++)
		add_local(keys, ENTRY_ADDRESS, forms[i], at_domain);
	add_domain(keys, slice_skip(at_domain, 1));
	for (size_t i = 0; i < count; i++)
		add_local(keys, ENTRY_LOCAL, forms[i], slice_of("@"));
}

static struct slice without_final_dot(struct slice domain)
{
	return slice_make(domain.data, domain.len - (domain.len && domain.data[domain.len - 1] == '.'));
}

/* Appends the address as trivial-rewrite completes it, in lower case. It has an @ unless memory has run out. */
static void resolve(const struct postfix_lookup *postfix, struct slice address, struct buf *out)
{
	struct slice local = address, domain = slice_of(postfix->myorigin);

	if (has_char(address, '@')) {
		local = local_of(address);
		domain = after_last(address, '@');
	} else {
		local_follow_route(address, 1, &local, &domain);
	}
	while (postfix->mydestination && is_one_of(without_final_dot(domain), postfix->mydestination) &&
	       local_follow_route(local, 1, &local, &domain))
		continue;
	append_lower_case(out, local);
	buf_append_char(out, '@');
	append_lower_case(out, without_final_dot(domain));
	if (postfix->mydomain && domain.len && !has_char(domain, '.') && domain.data[0] != '[') {
		buf_append_char(out, '.');
		append_lower_case(out, slice_of(postfix->mydomain));
	}
}

/* The rest of a route may still lead to a listed address, here or at the next host. */
static void add_route(struct keys *keys, const struct postfix_lookup *postfix, struct slice address)
{
	AUTO(buf_free) struct buf hop = { 0 }, resolved = { 0 };
	struct slice local = local_of(address), domain;

	keys->routed = true;
	for (int i = 0; i <= SEARCH_WRAPPERS_MAX &&
			local_follow_route(local, i < SEARCH_WRAPPERS_MAX ? 1 : ROUTE_HOPS_MAX, &local, &domain);
	     i++) {
		buf_clear(&hop);
		buf_clear(&resolved);
		buf_printf(&hop, "%.*s@%.*s", SLICE_ARGS(local), SLICE_ARGS(domain));
		resolve(postfix, buf_slice(&hop), &resolved);
		if ((keys->failed |= hop.failed || resolved.failed))
			return;
		add(keys, ENTRY_SUBJECT, slice_of(""), buf_slice(&resolved));
		add_address(keys, buf_slice(&resolved), postfix->delimiters);
	}
}

static bool is_null_sender(struct slice address)
{
	return !address.len || slice_is_word(address, "<>");
}

int postfix_search_add(struct search *search, const struct postfix_lookup *postfix, enum role role, struct slice value,
		       unsigned kinds, struct error *err)
{
	struct keys keys = { search, kinds | ENTRY_PUBLISHED | (kinds & ENTRY_PATTERNS ? ENTRY_SUBJECT : 0) };
	struct buf *text = &search->parsed;

	buf_clear(text);
	if (role_is(role, TRAIT_ADDRESS))
		resolve(postfix, value, text);
	else
		append_lower_case(text, value);
	if (buf_check(text, err) < 0)
		return -1;
	if (role_is(role, TRAIT_ACCOUNT)) {
		add(&keys, ENTRY_LITERAL, slice_of(""), buf_slice(text));
	} else if (role_is(role, TRAIT_HOST)) {
		if (add_host(&keys, role, buf_slice(text), err) < 0)
			return -1;
	} else if (is_null_sender(value)) {
		add(&keys, ENTRY_NULL, slice_of(""), slice_of("<>"));
	} else {
		add_address(&keys, buf_slice(text), postfix->delimiters);
		add_route(&keys, postfix, buf_slice(text));
	}
	return keys.failed ? error_no_memory(err) : 0;
}

void postfix_spell_subject(const struct postfix_lookup *postfix, enum role role, struct slice value, bool quoted,
			   struct buf *out)
{
	AUTO(buf_free) struct buf address = { 0 };
	size_t start = out->len;

	if (role_is(role, TRAIT_ADDRESS) && !is_null_sender(value)) {
		resolve(postfix, value, quoted ? &address : out);
	} else if (!quoted) {
		buf_append_slice(out, !role_is(role, TRAIT_ADDRESS)
					      ? value
					      : slice_of(postfix->null_key ? postfix->null_key : "<>"));
	}
	if ((out->failed |= address.failed) || !address.len)
		return;
	append_quoted(out, local_of(buf_slice(&address)));
	if (out->len > start)
		buf_append_slice(out, slice_skip(buf_slice(&address), local_of(buf_slice(&address)).len));
}

static enum entry_kind kind_of(struct slice key, unsigned roles)
{
	struct network network;
	char spelt[NETWORK_TEXT_MAX];

	if (role_is(roles, TRAIT_ACCOUNT))
		return ENTRY_LITERAL;
	if (!network_parse(key, &network) && slice_equal(key, slice_make(spelt, network_format(&network, spelt))))
		return ENTRY_NETWORK;
	if (role_is(roles, TRAIT_ADDRESS) && slice_is_word(key, "<>"))
		return ENTRY_NULL;
	if (role_is(roles, TRAIT_ADDRESS) && key.data[0] != '@' && has_char(key, '@'))
		return key.data[key.len - 1] == '@' ? ENTRY_LOCAL : ENTRY_ADDRESS;
	return key.data[0] == '@' ? ENTRY_AT_DOMAIN : key.data[0] == '.' ? ENTRY_SUBDOMAINS : ENTRY_DOMAIN;
}

const char *postfix_entry_parse(struct slice key, unsigned roles, struct entry *entry_r)
{
	AUTO(buf_free) struct buf lower = { 0 };

	append_lower_case(&lower, key);
	if (lower.failed || !lower.len || lower.len >= ENTRY_MAX)
		return lower.failed ? "out of memory" : "its key is empty, or too long";
	entry_set(entry_r, kind_of(buf_slice(&lower), roles), buf_slice(&lower));
	entry_r->is_host = !role_is(roles, TRAIT_ADDRESS);
	return NULL;
}
