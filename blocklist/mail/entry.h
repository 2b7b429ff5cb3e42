/* An entry of a list, in the one spelling by which it is stored and shown. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

#define ENTRY_MAX 511 /* of all but patterns */
#define PATTERN_MAX 4096

/* Bits, so that a list can say which kinds it holds. They are stored: never renumber them. */
enum entry_kind {
	ENTRY_ADDRESS = 1, /* user@example.com */
	ENTRY_AT_DOMAIN = 2, /* @example.com */
	ENTRY_DOMAIN = 4, /* example.com */
	ENTRY_SUBDOMAINS = 8, /* .example.com */
	ENTRY_LOCAL = 16, /* user@ */
	ENTRY_PLAIN_KINDS = 31,
	/* The list holds a publisher's digests, so other spellings of an address are tried too. */
	ENTRY_PUBLISHED = 32,
	/* The list was given a bare public suffix as text. Without this, a digest of one matches nothing. */
	ENTRY_BARE_SUFFIX = 64,
	ENTRY_NETWORK = 128, /* 192.0.2.7, 2001:db8::/32 */
	ENTRY_GLOB = 256, /* sales-??@example.com */
	ENTRY_REGEX = 512, /* a PCRE2 expression between slashes */
	ENTRY_PATTERNS = ENTRY_GLOB | ENTRY_REGEX,
	ENTRY_NULL = 1024, /* <> */
	ENTRY_ANY = 2048, /* a lone star */
	ENTRY_LITERAL = 4096, /* a login, or an IP address given as a HELO name */
	ENTRY_DOMAIN_KINDS = ENTRY_AT_DOMAIN | ENTRY_DOMAIN | ENTRY_SUBDOMAINS,
	ENTRY_ALL_KINDS = 8191, /* a search key has space for 16 bits */
	ENTRY_SUBJECT = 8192, /* no entry, but a key: an inner address as patterns see it */
};

struct entry {
	enum entry_kind kind;
	uint16_t len;
	bool is_host; /* it stands for a host or a login, and not for addresses */
	char text[PATTERN_MAX + 1];
};

/* Reads an entry as a person or a feed writes it. Returns NULL, or a constant phrase that says why it is not one. */
const char *entry_parse(struct slice text, struct entry *entry_r);
/* Its twin without the tuned path. */
const char *entry_parse_plain(struct slice text, struct entry *entry_r);
/* The same for a list that takes those kinds. The phrase for a pattern that does not compile is kept in the entry. */
const char *entry_parse_for(struct slice text, unsigned kinds, struct entry *entry_r);
/* Whether an entry in its one spelling is a glob or a regular expression. */
bool entry_is_pattern(struct slice text);
/* For the types that entry.c lists. */
const char *entry_spell_name(struct slice text, struct entry *entry_r);

/*
 * The fast path: true only for an ASCII address of which entry_parse() would change nothing but the case. The address
 * is then in `lower_r`, which has room for ENTRY_MAX + 1 bytes, in lower case.
 */
bool entry_fold_simple_address(struct slice text, char *lower_r);

static inline struct slice entry_slice(const struct entry *entry)
{
	return slice_make(entry->text, entry->len);
}

static inline void entry_set(struct entry *entry, enum entry_kind kind, struct slice text)
{
	entry->kind = kind;
	entry->len = (uint16_t)smaller(text.len, PATTERN_MAX);
	slice_copy(text, entry->text, sizeof(entry->text));
}
