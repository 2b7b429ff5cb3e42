/* The store's families of cells. Each feed is a bulk family besides, under its list's name. */
#pragma once

enum family {
	FAMILY_LISTS, /* list -> what is known of it apart from its feed */
	FAMILY_LISTINGS, /* list, entry -> what was said by hand */
	FAMILY_AUDIT_TIME, /* salt, reversed time and sequence -> a verdict */
	FAMILY_AUDIT_ADDRESS, /* digest, reversed time and sequence -> the same verdict */
	FAMILY_FLEET, /* the outbox, and this host's place in the stream */
	FAMILY_CHANGES, /* id -> a change to the lists, and what undoes it */
	FAMILY_HITS, /* list, entry -> how much mail it has matched */
	FAMILY_TOKENS, /* hash -> a token of the HTTP API */
	FAMILIES,
};

/* How much of a key in FAMILY_AUDIT_ADDRESS stands for the address. */
#define AUDIT_ADDRESS_PREFIX 16
