/* Questions about one address, in any spelling. Any bytes will do. */
#pragma once

#include "blocklist/mail/entry.h"
#include "blocklist/mail/mailbox.h"

/* In lower case, with its tag and its dots, and with an xn-- domain. Empty if there is none, or it has a flaw. */
struct address {
	char text[ENTRY_MAX + 1];
};

struct address address_of_mailbox(const struct mailbox *mailbox);
/* `@domain` and a bare name count as addresses here. */
struct address address_of(struct slice text);
/* Where a routed address, such as ann%one.example@host, leads in the end. */
struct address address_at_end_of_route(struct slice text);

/* The entry of an address without its tag, and out of any BATV or SRS wrapper or route. */
struct address address_lasting(struct slice text);
/* An address that the entry of that text matches and no narrower entry is likely to. Empty for a pattern. */
struct address address_under(struct slice text);

/* Whether the entry, which may be a pattern, matches the address itself, and not only one that it wraps. */
bool entry_matches(struct slice entry, struct slice address);
/* Whether it matches every address of the domain. A pattern is taken to, if it matches a few that are unlike. */
bool entry_covers_domain(struct slice entry, struct slice domain);
/* Of two entries that match one address, a search meets the one of lower rank first. All patterns have one rank. */
unsigned entry_rank(struct slice entry);
