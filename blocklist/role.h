/* The parts of a mail that a list can be asked about. */
#pragma once

#include "base/json.h"
#include "blocklist/address/search.h"

/* Bits, for a list's `check` setting. They are stored. */
enum role {
	ROLE_ENVELOPE = 1,
	ROLE_HEADERS = 2,
	ROLE_RECIPIENT = 4,
	ROLE_CLIENT = 8,
	ROLE_HELO = 16,
	ROLE_LOGIN = 32,
	ROLES_END = 64,
};

/* The roles whose values are mail addresses. */
#define ADDRESS_ROLES (ROLE_ENVELOPE | ROLE_HEADERS | ROLE_RECIPIENT)

struct role_type {
	const char *name;
	const char *map; /* of the socketmap, or NULL */
	const char *subject; /* of a refusal: "Sender is blocked" */
	const char *phrase; /* for `why`: "in a header" */
	unsigned company; /* the roles that one list can have with it, itself included */
	bool can_allow; /* allow lists are asked about it */
	bool is_exempted; /* by default, trusted, authenticated and allowed mail is not checked */
	unsigned kinds; /* of the entries that it takes */
	/* How a value becomes the keys to look up. */
	int (*add_keys)(struct search *search, struct slice value, unsigned kinds, struct error *err);
};

/* Of the lowest role in a set that is not empty. */
const struct role_type *role_type(unsigned roles);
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
