/* Who makes a request, and what they may do. */
#pragma once

#include "base/user.h"
#include "blocklist/config/config.h"
#include "blocklist/state/token.h"

enum right {
	RIGHT_READ = 1,
	RIGHT_WRITE = 2,
	RIGHT_SITE = 4, /* the caller is not confined to a scope */
	RIGHT_OWNER = 8, /* no token has it: the caller could write the state directory or the control socket */
	RIGHT_ADMIN = 16, /* it may do what can stop, or let in, much of the mail at once */
};

/* It borrows its texts. */
struct caller {
	const char *name;
	unsigned rights;
	struct slice scope; /* empty for the whole site */
	const struct token *token; /* or NULL */
	const char *once; /* what a command calls this request of its own, or NULL; see receipt.h */
};

static inline struct caller caller_owner(const char *name)
{
	return (struct caller){ name, ~0U, slice_of("") };
}

struct caller caller_of_token(const struct token *token);

/* Fails with EPERM unless the caller has all those rights, of which there must be one. */
int caller_check(const struct caller *caller, unsigned needs, struct error *err);
/* Whether the mailbox or domain, in any spelling, is the caller's business. The site's is no scope's. */
bool caller_covers(const struct caller *caller, struct slice party);
/* Whether the caller may see and change listings in that list. */
bool caller_has_list(const struct caller *caller, struct slice list);
