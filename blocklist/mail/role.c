#include "blocklist/mail/role.h"

#include "blocklist/mail/envelope.h"

#define SENDERS (ROLE_ENVELOPE | ROLE_HEADERS | ROLE_FROM)
#define WILD_KINDS (ENTRY_PATTERNS | ENTRY_ANY)
#define ADDRESS_KINDS (ENTRY_PLAIN_KINDS | ENTRY_NULL | WILD_KINDS)
#define HOST_KINDS (ENTRY_DOMAIN_KINDS | WILD_KINDS)

#define FIELD(name) offsetof(struct envelope, name)

/* In the order of their bits. */
static const struct role_type types[] = {
	{ "envelope", "sender", "Sender", "as the envelope sender", SENDERS,
	  TRAIT_SENDER | TRAIT_CAN_ALLOW | TRAIT_EXEMPTED | TRAIT_PROVABLE, FIELD(sender), ADDRESS_KINDS, search_add },
	{ "headers", NULL, "Sender", "in a header", SENDERS, TRAIT_SENDER | TRAIT_IN_HEADER | TRAIT_EXEMPTED, 0,
	  ADDRESS_KINDS, search_add },
	{ "recipient", "recipient", "Recipient", "as a recipient", ROLE_RECIPIENT, TRAIT_RECIPIENT | TRAIT_FIRM,
	  FIELD(recipient), ADDRESS_KINDS & ~ENTRY_NULL, search_add },
	{ "client", "client", "Client", "as the client", ROLE_CLIENT,
	  TRAIT_HOST | TRAIT_IP | TRAIT_CAN_ALLOW | TRAIT_EXEMPTED, FIELD(client), HOST_KINDS | ENTRY_NETWORK,
	  search_add_client },
	{ "helo", "helo", "Client", "as the HELO name", ROLE_HELO, TRAIT_HOST | TRAIT_EXEMPTED, FIELD(helo),
	  HOST_KINDS | ENTRY_LITERAL, search_add_name },
	{ "login", "login", "Account", "as the login", ROLE_LOGIN, TRAIT_ACCOUNT | TRAIT_FIRM, FIELD(login),
	  WILD_KINDS | ENTRY_LITERAL, search_add_name },
	{ "from", NULL, "Sender", "in the From header", SENDERS,
	  TRAIT_SENDER | TRAIT_IN_HEADER | TRAIT_CAN_ALLOW | TRAIT_EXEMPTED | TRAIT_BORROWED, 0, ADDRESS_KINDS,
	  search_add },
};

_Static_assert(1 << COUNT_OF(types) == ROLES_END, "each role has a row");

const struct role_type *role_type(unsigned roles)
{
	return &types[roles % ROLES_END ? __builtin_ctz(roles) : 0];
}

unsigned roles_with(unsigned traits)
{
	unsigned roles = 0;

	for (size_t i = 0; i < COUNT_OF(types); i++)
		roles |= types[i].traits & traits ? 1U << i : 0;
	return roles;
}

bool role_is(unsigned roles, unsigned traits)
{
	return roles & roles_with(traits);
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

int roles_parse(const char *text, unsigned *roles_r, struct error *err)
{
	struct slice word;
	enum role role;

	*roles_r = 0;
	for (struct slice rest = slice_of(text); slice_next_word(&rest, " \t,", &word);) {
		if (role_from_name(word, &role, err) < 0)
			return -1;
		*roles_r |= role;
	}
	if (!*roles_r)
		return error_code(err, EINVAL,
				  "it is empty; give any of envelope, from and headers, or one of recipient, client, "
				  "helo and login");
	if (!roles_agree(*roles_r, *roles_r))
		return error_code(
			err, EINVAL,
			"a list checks either senders or recipients, clients, HELO names or logins; make two lists");
	return 0;
}

json_t *roles_json(unsigned roles)
{
	json_t *names = json_array();

	for (unsigned role = 1; role < ROLES_END; role <<= 1)
		if (roles & role)
			json_array_append_new(names, json_string(role_type(role)->name));
	return names;
}
