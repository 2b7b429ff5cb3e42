#include "blocklist/role.h"

#define SENDERS (ROLE_ENVELOPE | ROLE_HEADERS)

/* In the order of their bits. */
static const struct role_type types[] = {
	{ "envelope", "sender", "Sender", "as the envelope sender", SENDERS, true, true, ENTRY_PLAIN_KINDS,
	  search_add },
	{ "headers", NULL, "Sender", "in a header", SENDERS, false, true, ENTRY_PLAIN_KINDS, search_add },
	{ "recipient", "recipient", "Recipient", "as a recipient", ROLE_RECIPIENT, false, false, ENTRY_PLAIN_KINDS,
	  search_add },
};

_Static_assert(1 << COUNT_OF(types) == ROLES_END, "each role has a row");

const struct role_type *role_type(unsigned roles)
{
	return &types[roles % ROLES_END ? __builtin_ctz(roles) : 0];
}

int role_from_name(struct slice name, enum role *role_r, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (slice_is_word(name, types[i].name)) {
			*role_r = 1 << i;
			return 0;
		}
	}
	error_fill(err, EINVAL, "'%.*s' is none of %s", SLICE_ARGS(name), types[0].name);
	for (size_t i = 1; i < COUNT_OF(types); i++)
		error_fill(err, EINVAL, "%s%s%s", err->text, i + 1 < COUNT_OF(types) ? ", " : " and ", types[i].name);
	return -1;
}

json_t *roles_json(unsigned roles)
{
	json_t *names = json_array();

	for (unsigned role = 1; role < ROLES_END; role <<= 1)
		if (roles & role)
			json_array_append_new(names, json_string(role_type(role)->name));
	return names;
}
