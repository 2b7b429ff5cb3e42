/* The keys under which addresses are looked up. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/network.h"

struct search_key {
	uint32_t text_at, entry_at; /* in the search's text */
	uint16_t text_len, entry_len;
	uint16_t kind; /* one bit of enum entry_kind: ENTRY_PUBLISHED for a spelling that only publishers hash */
	bool wrapped; /* of the second search, for the address inside an SRS wrapper or at the end of a route */
	bool routed; /* the latter */
};

/* A forwarder that knows no SRS1 wraps a wrapper again. After so many, only the end of a route is searched. */
#define SEARCH_WRAPPERS_MAX 3

/* The keys of any number of addresses, one after another; { 0 } is empty. */
struct search {
	struct search_key *keys;
	size_t count, capacity;
	struct buf text;
	struct buf parsed, spelling; /* working memory */
	const char *delimiters; /* that start a tag; NULL for the plus sign */
	struct prefixes prefixes; /* of the networks to try */
};

/*
 * Appends the address's keys of those kinds, most specific first, then those of each address that it wraps, which
 * begin with an ENTRY_SUBJECT if patterns are among the kinds. Any bytes will do: the only error is lack of memory.
 * ENTRY_PUBLISHED brings ENTRY_ADDRESS and ENTRY_DOMAIN with it, and each publisher's spelling follows the key of its
 * entry. A bare public suffix is an ENTRY_DOMAIN like any other.
 */
int search_add(struct search *search, struct slice address, unsigned kinds, struct error *err);
/* The same for each address. `ends_r` gets the count of keys after each. */
int search_add_many(struct search *search, const struct slice *addresses, size_t count, unsigned kinds, size_t *ends_r,
		    struct error *err);
/* Its twin without the tuned path. */
int search_add_plain(struct search *search, struct slice address, unsigned kinds, struct error *err);
/* The same for a HELO name, a login, and a client's name or IP address. */
int search_add_name(struct search *search, struct slice name, unsigned kinds, struct error *err);
int search_add_client(struct search *search, struct slice client, unsigned kinds, struct error *err);
/* Appends the address as patterns see it: in lower case, with its tag and its dots. */
void search_spell_address(struct search *search, struct slice address, struct buf *out);
/* Appends one key with that text, which is also its entry unless it has one. False if memory runs out. */
bool search_append(struct search *search, struct search_key key, struct slice text);
void search_clear(struct search *search);
void search_free(struct search *search);

/* What a feed would have digested. */
static inline struct slice search_key_text(const struct search *search, const struct search_key *key)
{
	return slice_make(search->text.data + key->text_at, key->text_len);
}

/* The entry that the key stands for, as entry_parse() spells it. It differs from the text only for ENTRY_PUBLISHED. */
static inline struct slice search_key_entry(const struct search *search, const struct search_key *key)
{
	return slice_make(search->text.data + key->entry_at, key->entry_len);
}
