/* The spellings of a network or a range of IP addresses that lists are published in. */
#pragma once

#include "blocklist/mail/network.h"

struct range {
	struct network first, last; /* single addresses */
	bool is_empty;
};

/* Whether the word is meant as an address, a network or a range, and not as a date or a number. */
bool is_like_network(struct slice word);
/* The same for the first word of a text. */
bool starts_like_network(struct slice text);
/* "255.255.255.0", or a router's "0.0.0.255" */
bool is_netmask(struct slice word);

/* An address, or the network that its first numbers or groups stand for. */
bool network_parse_start(struct slice text, bool is_six, struct network *network_r);
/*
 * Reads an address or a network, or an address and then its range's end, its mask or its prefix. If `is_abbreviated`,
 * the first numbers of an address stand for its network even without a final dot. Returns NULL, or a constant phrase.
 */
const char *range_parse(struct slice text, bool is_abbreviated, struct range *range_r);
/* Takes the widest network off the start of the range. False if nothing is left. */
bool range_take(struct range *rest, struct entry *entry_r);

enum pair {
	PAIR_OF_OTHERS, /* they are not two single addresses */
	PAIR_OF_HOSTS,
	PAIR_RISES, /* they are near each other, and might be the ends of a range */
	PAIR_SPANS, /* they start and end networks, but not the same one */
	PAIR_OF_ENDS, /* the first and the last of a network */
	PAIR_IS_WHOLE, /* likewise, but it has no other address */
};

enum pair pair_of(struct slice first, struct slice second);
