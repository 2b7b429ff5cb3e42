/* The setting trusted-networks. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "blocklist/config/values.h"

enum { IPV4_OFFSET = 12, IPV4_PREFIX = 96, ADDRESS_BITS = 128 };

static void map_ipv4(const struct in_addr *ipv4, uint8_t address_r[16])
{
	static const uint8_t mapped[IPV4_OFFSET] = { [10] = 0xff, [11] = 0xff };

	memcpy(address_r, mapped, sizeof(mapped));
	memcpy(address_r + IPV4_OFFSET, ipv4, sizeof(*ipv4));
}

static bool network_contains(const struct network *network, const uint8_t address[16])
{
	for (int i = 0, bits = network->prefix; i < 16; i++, bits -= 8) {
		unsigned mask = bits >= 8 ? 0xff : bits > 0 ? 0xff00U >> bits : 0;

		if ((address[i] & mask) != network->address[i])
			return false;
	}
	return true;
}

/* Postfix's brackets round an IPv6 address are welcome. */
static bool parse_network(struct slice word, struct network *network)
{
	char text[INET6_ADDRSTRLEN + 8];
	struct in_addr ipv4;

	if (!slice_copy(word, text, sizeof(text)))
		return false;

	char *length = text;
	char *host = strsep(&length, "/");
	size_t len = strlen(host);
	unsigned long prefix = 0;

	if (len >= 2 && host[0] == '[' && host[len - 1] == ']') {
		host[len - 1] = '\0';
		host++;
	}
	if (inet_pton(AF_INET, host, &ipv4) == 1) {
		map_ipv4(&ipv4, network->address);
		prefix = IPV4_PREFIX;
	} else if (inet_pton(AF_INET6, host, network->address) != 1) {
		return false;
	}
	if (length && (!*length || strlen(length) > 3 || length[strspn(length, "0123456789")]))
		return false;
	prefix = length ? prefix + strtoul(length, NULL, 10) : ADDRESS_BITS;
	network->prefix = (uint8_t)prefix;
	return prefix <= ADDRESS_BITS;
}

static int parse_networks(const char *text, void *field, struct error *err)
{
	struct config *config = field;
	size_t capacity = 0;
	struct network network;
	struct slice word;

	for (struct slice rest = slice_of(text); slice_next_word(&rest, WORD_SEPARATORS, &word);) {
		if (!parse_network(word, &network))
			return error_set(err, "'%.*s' is not a network; give one such as 192.0.2.0/24 or 2001:db8::/32",
					 SLICE_ARGS(word));
		if (!network_contains(&network, network.address))
			return error_set(
				err,
				"'%.*s' has bits set past its prefix; give the network's first address, or no prefix",
				SLICE_ARGS(word));
		if (array_reserve(&config->trusted_networks, &capacity, config->trusted_network_count + 1,
				  sizeof(network), err) < 0)
			return -1;
		config->trusted_networks[config->trusted_network_count++] = network;
	}
	return 0;
}

static void release_networks(void *field)
{
	free(((struct config *)field)->trusted_networks);
}

const struct value_type value_networks = { parse_networks, release_networks, .is_list = true };

bool config_trusts(const struct config *config, const struct sockaddr *client)
{
	struct in6_addr address;

	if (client && client->sa_family == AF_INET)
		map_ipv4(&((const struct sockaddr_in *)client)->sin_addr, address.s6_addr);
	else if (client && client->sa_family == AF_INET6)
		address = ((const struct sockaddr_in6 *)client)->sin6_addr;
	else
		return false;
	for (size_t i = 0; i < config->trusted_network_count; i++) {
		const struct network *network = &config->trusted_networks[i];

		/* ::/0 holds the mapped addresses, but is not meant to trust IPv4. */
		if (network_contains(network, address.s6_addr) &&
		    (network->prefix >= IPV4_PREFIX || !IN6_IS_ADDR_V4MAPPED(&address)))
			return true;
	}
	return false;
}
