/* The settings that hold IP addresses: trusted-networks, exempt and resolver. */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/config/values.h"

static int append_network(struct networks *networks, size_t *capacity, struct slice word, struct error *err)
{
	struct network network;
	const char *cause = network_parse(word, &network);

	if (cause)
		return error_set(err, "'%.*s' is %s; give one such as 192.0.2.0/24 or 2001:db8::/32", SLICE_ARGS(word),
				 cause);
	if (array_reserve(&networks->items, capacity, networks->count + 1, sizeof(network), err) < 0)
		return -1;
	networks->items[networks->count++] = network;
	return 0;
}

static int parse_networks(const char *text, void *field, struct error *err)
{
	size_t capacity = 0;

	for (struct slice rest = slice_of(text), word; slice_next_word(&rest, WORD_SEPARATORS, &word);)
		if (append_network(field, &capacity, word, err) < 0)
			return -1;
	return 0;
}

static void release_networks(void *field)
{
	free(((struct networks *)field)->items);
}

static int append_port(struct exempt *exempt, struct slice digits, struct error *err)
{
	unsigned long port = is_number(digits) ? strtoul(digits.data, NULL, 10) : 0;

	if (!port || port > UINT16_MAX)
		return error_set(err, "'%.*s' is not a port; write one as port:587", SLICE_ARGS(digits));
	if (exempt->port_count == EXEMPT_PORTS_MAX)
		return error_set(err, "there are over %d ports", EXEMPT_PORTS_MAX);
	exempt->ports[exempt->port_count++] = (uint16_t)port;
	return 0;
}

static int append_exemption(struct exempt *exempt, size_t *capacity, struct slice word, struct error *err)
{
	static const char *const names[] = { "trusted", "authenticated", "allowed", "local" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (slice_is_word(word, names[i])) {
			exempt->kinds |= 1U << i;
			return 0;
		}
	}
	if (take_prefix(&word, "port:"))
		return append_port(exempt, word, err);
	if (has_char(word, '.') || has_char(word, ':'))
		return append_network(&exempt->networks, capacity, word, err);
	return error_set(
		err,
		"'%.*s' is none of trusted, authenticated, allowed, local, a network and port:N; none stands alone",
		SLICE_ARGS(word));
}

static int parse_exempt(const char *text, void *field, struct error *err)
{
	struct exempt *exempt = field;
	size_t capacity = 0;

	exempt->given = *text;
	if (slice_is_word(slice_of(text), "none"))
		return 0;
	for (struct slice rest = slice_of(text), word; slice_next_word(&rest, WORD_SEPARATORS, &word);)
		if (append_exemption(exempt, &capacity, word, err) < 0)
			return -1;
	return 0;
}

static void release_exempt(void *field)
{
	release_networks(&((struct exempt *)field)->networks);
}

/* A resolver's name could not be looked up without one, so only `localhost` will do. */
static int parse_resolvers(const char *text, void *field, struct error *err)
{
	struct buf *resolvers = field;

	for (struct slice rest = slice_of(text), word; slice_next_word(&rest, WORD_SEPARATORS, &word);) {
		struct slice host = word, digits = slice_of("53");
		char spelt[NETWORK_TEXT_MAX];
		struct network address;

		if (has_char(word, ':') && network_parse(word, &address)) {
			digits = after_last(word, ':');
			host.len -= digits.len + 1;
		}

		unsigned long port = is_number(digits) ? strtoul(digits.data, NULL, 10) : 0;

		if (network_parse(slice_is_word(host, "localhost") ? slice_of("127.0.0.1") : host, &address) ||
		    has_char(host, '/') || !port || port > UINT16_MAX)
			return error_set(err,
					 "'%.*s' is no resolver; give an IP address, as in 192.0.2.53 or [::1]:5353",
					 SLICE_ARGS(word));
		network_format(&address, spelt);
		buf_printf(resolvers, strchr(spelt, ':') ? "%s[%s]:%lu" : "%s%s:%lu", resolvers->len ? "," : "", spelt,
			   port);
	}
	buf_string(resolvers);
	return buf_check(resolvers, err);
}

static void release_resolvers(void *field)
{
	buf_free(field);
}

const struct value_type value_resolvers = { parse_resolvers, release_resolvers, .is_list = true };
const struct value_type value_networks = { parse_networks, release_networks, .is_list = true };
const struct value_type value_exempt = { parse_exempt, release_exempt, .is_list = true };

bool networks_contain(const struct networks *networks, struct slice client)
{
	struct network address;

	if (!networks->count || !network_of_client(client, &address))
		return false;
	for (size_t i = 0; i < networks->count; i++)
		if (network_contains(&networks->items[i], &address))
			return true;
	return false;
}
