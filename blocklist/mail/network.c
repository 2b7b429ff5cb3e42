#include "blocklist/mail/network.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "base/words.h"

static const uint8_t mapped[IPV4_OFFSET] = { [10] = 0xff, [11] = 0xff };

bool network_is_ipv4(const struct network *network)
{
	return network->prefix >= IPV4_PREFIX && memcmp(network->address, mapped, sizeof(mapped)) == 0;
}

struct network network_widen(struct network network, unsigned prefix)
{
	network.prefix = (uint8_t)prefix;
	for (unsigned i = prefix / 8; i < 16; i++)
		network.address[i] &= i == prefix / 8 ? 0xff00U >> prefix % 8 : 0;
	return network;
}

bool network_contains(const struct network *outer, const struct network *inner)
{
	return outer->prefix <= inner->prefix && network_is_ipv4(outer) == network_is_ipv4(inner) &&
	       memcmp(network_widen(*inner, outer->prefix).address, outer->address, 16) == 0;
}

bool network_touches_private(const struct network *network)
{
	static const struct network spaces[] = {
		IPV4_NETWORK(127, 0, 8),
		IPV4_NETWORK(10, 0, 8),
		IPV4_NETWORK(172, 16, 12),
		IPV4_NETWORK(192, 168, 16),
		IPV4_NETWORK(169, 254, 16),
		{ { [15] = 1 }, ADDRESS_BITS },
		{ { 0xfc }, 7 },
		{ { 0xfe, 0x80 }, 10 },
	};
	/* For nearly all, the first number settles it. */
	bool has_first = network->prefix >= IPV4_PREFIX + 8 && network_is_ipv4(network);

	for (const struct network *space = spaces; space < spaces + COUNT_OF(spaces); space++)
		if ((!has_first || space->address[IPV4_OFFSET] == network->address[IPV4_OFFSET]) &&
		    (network_contains(space, network) || network_contains(network, space)))
			return true;
	return false;
}

static struct slice without_brackets(struct slice text)
{
	return text.len >= 2 && text.data[0] == '[' && text.data[text.len - 1] == ']'
		       ? slice_make(text.data + 1, text.len - 2)
		       : text;
}

const char *network_parse(struct slice text, struct network *network_r)
{
	static const char malformed[] = "not an IP address or a network";
	char host[INET6_ADDRSTRLEN], digits[4];
	unsigned prefix = 0;

	text = without_brackets(text);

	struct slice address = without_brackets(before_first(text, '/')), length = after_last(text, '/');

	take_prefix(&address, "IPv6:");
	if (!slice_copy(address, host, sizeof(host)) || has_char(address, '\0'))
		return malformed;
	memcpy(network_r->address, mapped, sizeof(mapped));
	if (inet_pton(AF_INET, host, network_r->address + IPV4_OFFSET) == 1)
		prefix = IPV4_PREFIX;
	else if (inet_pton(AF_INET6, host, network_r->address) != 1)
		return malformed;
	if (!has_char(text, '/'))
		prefix = ADDRESS_BITS;
	else if (before_first(text, '/').len + 1 + length.len == text.len && is_number(length) &&
		 slice_copy(length, digits, sizeof(digits)))
		prefix += (unsigned)strtoul(digits, NULL, 10);
	else
		return malformed;
	if (prefix > ADDRESS_BITS)
		return "a network whose prefix is longer than its address";
	network_r->prefix = (uint8_t)prefix;
	return network_contains(network_r, network_r) ? NULL : "a network with host bits set past its prefix";
}

bool network_of_client(struct slice text, struct network *network_r)
{
	char address[INET6_ADDRSTRLEN];

	network_r->prefix = ADDRESS_BITS;
	memcpy(network_r->address, mapped, sizeof(mapped));
	return slice_copy(before_first(text, '%'), address, sizeof(address)) &&
	       (inet_pton(AF_INET, address, network_r->address + IPV4_OFFSET) == 1 ||
		inet_pton(AF_INET6, address, network_r->address) == 1);
}

/* A lookup spells an address once for each prefix, and inet_ntop() would take most of its time. */
static char *put_byte(char *out, char sign, unsigned value)
{
	if (sign)
		*out++ = sign;
	for (unsigned unit = value >= 100 ? 100 : value >= 10 ? 10 : 1; unit; unit /= 10)
		*out++ = (char)('0' + value / unit % 10);
	return out;
}

size_t network_format(const struct network *network, char text_r[NETWORK_TEXT_MAX])
{
	char *out = text_r;

	if (network_is_ipv4(network))
		for (int i = IPV4_OFFSET; i < 16; i++)
			out = put_byte(out, i == IPV4_OFFSET ? '\0' : '.', network->address[i]);
	else
		out += strlen(inet_ntop(AF_INET6, network->address, text_r, INET6_ADDRSTRLEN));
	if (network->prefix < ADDRESS_BITS)
		out = put_byte(out, '/', network->prefix - (network_is_ipv4(network) ? IPV4_PREFIX : 0));
	*out = '\0';
	return (size_t)(out - text_r);
}

const char *network_spell(struct slice text, struct entry *entry_r)
{
	struct network network;
	const char *cause = network_parse(text, &network);

	if (!cause) {
		entry_r->kind = ENTRY_NETWORK;
		entry_r->len = (uint16_t)network_format(&network, entry_r->text);
	}
	return cause;
}

const char *network_too_wide(const struct wide_guard *guard, const struct entry *entry)
{
	static const char *const reserved[] = { "224.0.0.0/3", "fc00::/7", "fe80::/9", "ff00::/8" };
	struct network network, space;

	if (network_parse(entry_slice(entry), &network) ||
	    network.prefix >= (network_is_ipv4(&network) ? IPV4_PREFIX + 8 : 16))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (!network_parse(slice_of(reserved[i]), &space) && network_contains(&space, &network))
			return NULL;
	return "a large part of the Internet";
}

static unsigned bit_of(const struct network *network, unsigned prefix)
{
	return network_is_ipv4(network) ? ADDRESS_BITS + 1 + prefix - IPV4_PREFIX : prefix;
}

void prefixes_add(struct prefixes *prefixes, const struct entry *entry)
{
	struct network network;

	if (entry->kind == ENTRY_NETWORK && !network_parse(entry_slice(entry), &network)) {
		unsigned bit = bit_of(&network, network.prefix);

		prefixes->bits[bit / 8] |= (uint8_t)(1 << bit % 8);
	}
}

void prefixes_merge(struct prefixes *prefixes, const struct prefixes *more)
{
	for (size_t i = 0; i < sizeof(prefixes->bits); i++)
		prefixes->bits[i] |= more->bits[i];
}

bool prefixes_have(const struct prefixes *prefixes, const struct network *address, unsigned prefix)
{
	unsigned bit = bit_of(address, prefix);

	return (prefix >= IPV4_PREFIX || !network_is_ipv4(address)) && (prefixes->bits[bit / 8] >> bit % 8 & 1);
}
