/* Local parts: their one spelling, and the tags and wrappers that mail systems put on them. All take them unquoted. */
#pragma once

#include "base/slice.h"

/* With an @ and the longest domain, this fills an entry. */
#define LOCAL_MAX 257

enum local_flaw { LOCAL_SOUND, LOCAL_EMPTY, LOCAL_TOO_LONG, LOCAL_NOT_UTF8, LOCAL_UNPRINTABLE, LOCAL_NO_MEMORY };

struct local {
	size_t len;
	char text[LOCAL_MAX];
};

/* In lower case and NFC, quoted only if it must be, and for Gmail without its dots. */
enum local_flaw local_fold(struct slice text, bool without_dots, struct local *local_r);

static inline struct slice local_slice(const struct local *local)
{
	return slice_make(local->text, local->len);
}

/* Each gives the text itself if it has no such tag. */
struct slice local_without_batv(struct slice text);
struct slice local_without_tag(struct slice text, const char *delimiters);
/*
 * The mailboxes that it may name, nearest first: itself, and then itself without a tag. Where a hyphen starts a tag,
 * mary-jane+news may be mary-jane's or mary's. Returns how many there are.
 */
size_t local_mailboxes(struct slice text, const char *delimiters, struct slice mailboxes_r[3]);

/* Whether it is an SRS wrapper, and if so of what. */
bool local_unwrap(struct slice text, struct slice *local_r, struct slice *domain_r);

/* As many as fit in a line of SMTP. */
#define ROUTE_HOPS_MAX 1024
/* Whether it is routed, as ann%one.example, one.example!ann and ann@one.example are, and if so where to in so many
 * hops. */
bool local_follow_route(struct slice text, unsigned hops, struct slice *local_r, struct slice *domain_r);
