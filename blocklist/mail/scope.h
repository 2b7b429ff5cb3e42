/* Whom a listing or a list is for: one mailbox or one domain, spelt as its entry is. The site's scope is empty. */
#pragma once

#include "base/error.h"
#include "blocklist/mail/entry.h"

/* Nearest first. */
enum level { LEVEL_MAILBOX, LEVEL_DOMAIN, LEVEL_SITE };

/* Fails with EINVAL. A mailbox loses a tag that starts at a plus sign. */
int scope_parse(struct slice text, struct entry *scope_r, struct error *err);
/* For a change or a token, which would cover more than was asked: it fails on such a tag. */
int scope_parse_untagged(struct slice text, struct entry *scope_r, struct error *err);
enum level scope_level(struct slice scope);
/* Whether `inner` is `outer`, or a mailbox of it. */
bool scope_covers(struct slice outer, struct slice inner);
/* The same for an address or a domain in any spelling. A mailbox holds its tags only at a plus sign. */
bool scope_holds(struct slice scope, struct slice party);

/* The scopes that hold an address, nearest first, and then the site's. */
struct scopes {
	struct slice items[9];
	size_t count;
	char text[8][ENTRY_MAX + 1];
};

/* A domain will do for the address, and any bytes. `delimiters` are the characters that start a tag. */
void scopes_of(struct slice address, const char *delimiters, struct scopes *scopes_r);
/* Once: adds the scopes of the mailbox that the address is an alias of, each after the address's own of that level. */
void scopes_add_mailbox(struct scopes *scopes, struct slice mailbox, const char *delimiters);
