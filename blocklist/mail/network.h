/* IP addresses and networks, as entries and in settings. */
#pragma once

#include <netinet/in.h>

#include "base/buf.h"
#include "blocklist/mail/entry.h"

struct wide_guard;

struct network {
	uint8_t address[16]; /* IPv4 as ::ffff:a.b.c.d */
	uint8_t prefix; /* likewise, so 96 more */
};

enum { IPV4_OFFSET = 12, IPV4_PREFIX = 96, ADDRESS_BITS = 128 };

/* Initialises the network FIRST.SECOND.0.0/BITS. */
#define IPV4_NETWORK(first, second, bits) \
	{ \
		{ [10] = 0xff, 0xff, first, second }, IPV4_PREFIX + (bits) \
	}

/* Returns NULL, or a constant phrase that says why it is none. Brackets and `IPv6:` before an address are welcome. */
const char *network_parse(struct slice text, struct network *network_r);
/* False unless the text is one IP address, as an MTA gives a client's. */
bool network_of_client(struct slice text, struct network *network_r);
/* No IPv6 network holds IPv4 addresses. */
bool network_contains(const struct network *outer, const struct network *inner);
bool network_is_ipv4(const struct network *network);
/* Whether the network holds, or lies in, loopback, private or link-local space. */
bool network_touches_private(const struct network *network);
/* The network of that prefix that holds the address. */
struct network network_widen(struct network network, unsigned prefix);

#define NETWORK_TEXT_MAX (INET6_ADDRSTRLEN + 4)
/* Its one spelling, in which a single address has no prefix. Returns the length. */
size_t network_format(const struct network *network, char text_r[NETWORK_TEXT_MAX]);

/* For the table in entry.c. */
const char *network_spell(struct slice text, struct entry *entry_r);
const char *network_too_wide(const struct wide_guard *guard, const struct entry *entry);

/* The lengths of prefix that a list holds, so that a lookup tries only those. IPv6 has bits 0 to 128, and IPv4 the
 * next 33. */
struct prefixes {
	uint8_t bits[21];
};

/* Does nothing unless the entry is a network. */
void prefixes_add(struct prefixes *prefixes, const struct entry *entry);
void prefixes_merge(struct prefixes *prefixes, const struct prefixes *more);
bool prefixes_have(const struct prefixes *prefixes, const struct network *address, unsigned prefix);
