/* An entry of a list, in the one spelling by which it is stored and shown. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

#define ENTRY_MAX 511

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
	ENTRY_ALL_KINDS = 127, /* a search key has space for 16 bits */
};

struct entry {
	enum entry_kind kind;
	uint16_t len;
	char text[ENTRY_MAX + 1];
};

/* Reads an entry as a person or a feed writes it. Returns NULL, or a constant phrase that says why it is not one. */
const char *entry_parse(struct slice text, struct entry *entry_r);
/* Its twin without the tuned path. */
const char *entry_parse_plain(struct slice text, struct entry *entry_r);
/* The same for the types that entry.c lists. */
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
