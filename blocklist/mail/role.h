/* The parts of a mail that a list can be asked about. */
#pragma once

#include "base/json.h"
#include "blocklist/mail/search.h"

/* Bits, for a list's `check` setting. They are stored. */
enum role {
	ROLE_ENVELOPE = 1,
	ROLE_HEADERS = 2,
	ROLE_RECIPIENT = 4,
	ROLE_CLIENT = 8,
	ROLE_HELO = 16,
	ROLE_LOGIN = 32,
	ROLE_FROM = 64,
	ROLES_END = 128,
};

/* What code asks of a role, so that it need not know the roles. */
enum trait {
	TRAIT_SENDER = 1, /* its values are addresses that the mail claims to come from */
	TRAIT_RECIPIENT = 2, /* a list of these acts for that one recipient, and its scopes name senders */
	TRAIT_ADDRESS = TRAIT_SENDER | TRAIT_RECIPIENT,
	TRAIT_IN_HEADER = 4, /* its values are known only at the end of the message */
	TRAIT_HOST = 8, /* they are names of hosts */
	TRAIT_IP = 16, /* the IP address is looked up after the name, and entries can be networks */
	TRAIT_ACCOUNT = 32, /* they can be any word */
	TRAIT_CAN_ALLOW = 64, /* allow lists are asked about it */
	TRAIT_EXEMPTED = 128, /* by default, trusted, authenticated and allowed mail is not checked */
	TRAIT_FIRM = 256, /* `exempt-recipients` does not spare mail from a list of these */
	TRAIT_PROVABLE = 512, /* SPF speaks of it */
	TRAIT_BORROWED = 1024, /* mailing lists and sending services rightly put the recipient's own domain there */
};

struct role_type {
	const char *name;
	const char *map; /* of the socketmap, or NULL */
	const char *subject; /* of a refusal: "Sender is blocked" */
	const char *phrase; /* for `why`: "in a header" */
	unsigned company; /* the roles that one list can have with it, itself included */
	unsigned traits;
	size_t field; /* the offset of its value in struct envelope, unless that is in a header */
	unsigned kinds; /* of the entries that it takes */
	/* How a value becomes the keys to look up. */
	int (*add_keys)(struct search *search, struct slice value, unsigned kinds, struct error *err);
};

/* Of the lowest role in a set that is not empty. */
const struct role_type *role_type(unsigned roles);
/* The set of the roles that have any of those traits. */
unsigned roles_with(unsigned traits);
/* Whether any role of the set has any of them. */
bool role_is(unsigned roles, unsigned traits);
int role_from_name(struct slice name, enum role *role_r, struct error *err);
/* Reads names that spaces or commas part, and that one list can check together. */
int roles_parse(const char *text, unsigned *roles_r, struct error *err);
/* An array of the names of the roles in a set. NULL if memory runs out. */
json_t *roles_json(unsigned roles);

/* Whether lists with these two sets of roles hold the same sort of thing. */
static inline bool roles_agree(unsigned a, unsigned b)
{
	return !(b & ~role_type(a)->company);
}
