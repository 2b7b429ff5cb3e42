/* The text of Postfix's indexed tables (hash, btree, lmdb and the like), as postmap and smtpd read it. */
#include "base/words.h"
#include "blocklist/mail/postfix_search.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/formats/access_keys.h"
#include "tools/loader/formats/postfix_lines.h"
#include "tools/loader/formats/postfix_network.h"

static const char only_some[] = "Postfix matches only some addresses that start so; use a cidr table";

struct hash_table {
	struct logical_line line;
	struct access_keys keys;
};

static int hash_open(struct parse *parse, struct slice sample, bool chosen)
{
	return chosen;
}

/* postmap keeps white space between quotes in the key. False if a quote is not closed. */
static bool take_key(struct slice *line, struct slice *key_r)
{
	bool quoted = false;
	size_t len = 0;

	for (; len < line->len && (quoted || !ascii_is_space(line->data[len])); len++) {
		if (line->data[len] == '"')
			quoted = !quoted;
		else if (line->data[len] == '\\' && len + 1 < line->len)
			len++;
	}
	*key_r = slice_make(line->data, len);
	*line = slice_trim(slice_skip(*line, len));
	return !quoted;
}

/* Returns NULL, or why no lookup of Postfix's has that name. */
static const char *flaw_of_name(struct slice name)
{
	if (has_char(name, '*') || has_char(name, '?'))
		return "this type of table has no wildcards";
	for (size_t i = 0; i < name.len; i++) {
		char c = name.data[i];

		if (c == '.' ? !i || i + 1 == name.len || name.data[i - 1] == '.'
			     : !ascii_is_letter(c) && !ascii_is_digit(c) && !ascii_is_among(c, "-_") && !(c & 0x80))
			return "it is not a domain as Postfix looks one up";
	}
	return NULL;
}

static const char *flaw_of_address(struct slice key, const struct feed_options *options)
{
	struct slice domain = after_last(key, '@'), local = slice_make(key.data, key.len - domain.len - 1);

	if (role_is(options->roles, TRAIT_HOST))
		return "it is a mail address, and this table is asked about hosts";
	if (!local.len)
		return "Postfix never looks up @domain; write the domain without the @";
	if (slice_is_word(local, "*"))
		return "this type of table has no wildcards";
	if (!options->is_table && local.data[0] != '"' && (has_char(local, '<') || has_char(local, ':')))
		return "it is not an address as Postfix looks one up";
	return domain.len && domain.data[0] != '[' ? flaw_of_name(domain) : NULL;
}

static const char *flaw_of_key(struct slice key, const struct feed_options *options)
{
	/* A login or a HELO name can be any word. */
	if (role_is(options->roles, TRAIT_ACCOUNT) ||
	    (options->is_table && !role_is(options->roles, TRAIT_ADDRESS | TRAIT_IP) &&
	     !ascii_is_among(key.data[0], ".@")))
		return NULL;
	if (slice_is_word(key, "<>") && options->is_table && options->null_key)
		return "smtpd_null_access_lookup_key names another key for the null sender";
	if (slice_is_word(key, "<>"))
		return role_is(options->roles, TRAIT_HOST | TRAIT_RECIPIENT) ? "only a sender can be <>" : NULL;
	if (key.data[0] == '/')
		return "this type of table has no regular expressions";
	if (has_char(key, '@'))
		return flaw_of_address(key, options);
	if (key.data[0] == '[' && !role_is(options->roles, TRAIT_IP))
		return NULL;
	if (has_char(key, '/'))
		return "only a cidr table has networks with a /";
	if (key.data[0] != '.' || key.len == 1)
		return flaw_of_name(key);
	if (!options->no_subdomains)
		return "Postfix looks up .domain only if parent_domain_matches_subdomains lacks smtpd_access_maps";
	return flaw_of_name(slice_skip(key, 1));
}

static int emit(struct parse *parse, struct slice key, struct slice action, struct slice line, struct sink *sink)
{
	struct hash_table *table = parse->state;
	struct entry entry;

	if (!parse->options->is_table)
		return access_keys_emit(&table->keys, key, action, line, sink);

	const char *cause = postfix_entry_parse(key, sink->roles, &entry);

	if (cause || entry.len + action.len >= RUN_TEXT_MAX - 2)
		return sink_skip(sink, line, cause ? cause : "it is over 2 KiB long");

	int is_new = seen_keys_add(&table->keys.seen, entry_slice(&entry), sink->err);

	return is_new < 0 ? -1
	       : is_new   ? sink_rule(sink, key, action, true)
			  : sink_inert(sink, line, "an earlier line has the same key");
}

/* Only a list that is asked as Postfix asks can match just some addresses of a network. */
static int take_partial(struct parse *parse, struct slice key, struct slice action, struct slice line,
			struct sink *sink)
{
	return parse->options->is_table ? emit(parse, key, action, line, sink) : sink_skip(sink, line, only_some);
}

/*
 * Postfix cuts an address's text short at each dot or colon. So a key has to be spelt as an address is, and a group of
 * zeros in it matches only those addresses in which it is not folded into a "::".
 */
static int take_network(struct parse *parse, struct slice key, const struct network *network, struct slice line,
			struct slice action, struct sink *sink)
{
	const struct network_text text = network_text(network);
	struct slice spelling = slice_of(text.text);
	bool is_start_of_six = has_char(spelling, ':') && has_char(spelling, '/');

	for (unsigned i = 0; is_start_of_six && i < network->prefix / 8U; i += 2)
		if (!network->address[i] && !network->address[i + 1])
			return take_partial(parse, key, action, line, sink);
	if (key.len > spelling.len || !same_name(slice_make(spelling.data, key.len), key))
		return sink_inert(sink, line, "Postfix spells that address otherwise");
	return emit(parse, parse->options->is_table && has_char(spelling, ':') ? key : spelling, action, line, sink);
}

static int take_rule(struct parse *parse, struct slice line, struct sink *sink)
{
	const struct feed_options *options = parse->options;
	unsigned roles = options->roles;
	struct slice action = line, key;
	struct network network;

	if (!take_key(&action, &key))
		return sink_inert(sink, line, "a quote in its key is not closed");
	if (!action.len)
		return sink_inert(sink, line, "it has no action");
	if (options->is_table && options->null_key && role_is(roles, TRAIT_SENDER) &&
	    slice_is_word(key, options->null_key))
		return emit(parse, slice_of("<>"), action, line, sink);
	if (role_is(roles, options->is_table ? TRAIT_ADDRESS | TRAIT_IP : TRAIT_ADDRESS | TRAIT_HOST) &&
	    postfix_network_parse_start(key, &network)) {
		if (role_is(roles, TRAIT_IP))
			return take_network(parse, key, &network, line, action, sink);
		if (!role_is(roles, TRAIT_HOST) || has_char(slice_of(network_text(&network).text), '/'))
			return sink_inert(sink, line,
					  "it is a network, and this table is not asked about the client's address");
		return emit(parse, key, action, line, sink);
	}
	if (role_is(roles, TRAIT_IP) && consists_of(key, "0123456789abcdefABCDEF:") && key.data[key.len - 1] == ':')
		return take_partial(parse, key, action, line, sink);
	const char *flaw = flaw_of_key(key, options);

	return flaw ? sink_inert(sink, line, flaw) : emit(parse, key, action, line, sink);
}

static int hash_line(struct parse *parse, struct slice raw)
{
	struct hash_table *table = parse->state;

	table->keys.first_counts = table->keys.is_literal = true;
	return logical_line_add(&table->line, parse, raw, take_rule);
}

static int hash_finish(struct parse *parse)
{
	return logical_line_end(&((struct hash_table *)parse->state)->line, parse, take_rule);
}

static void hash_close(struct parse *parse)
{
	struct hash_table *table = parse->state;

	buf_free(&table->line.text);
	seen_keys_free(&table->keys.seen);
}

const struct format format_hash = {
	sizeof(struct hash_table), hash_open, .line = hash_line, .finish = hash_finish, .close = hash_close,
};
