/* The keys and subjects under which Postfix looks a value up in an access table, and the entries that they meet. */
#pragma once

#include "blocklist/mail/role.h"

/* The settings of Postfix that shape a lookup. Each is NULL if it is unset. */
struct postfix_lookup {
	char *delimiters; /* recipient_delimiter */
	char *myorigin; /* the domain of an address that has none */
	char *mydomain; /* with append_dot_mydomain, it completes a domain that has no dot */
	char *mydestination; /* domains, with spaces between */
	char *null_key; /* smtpd_null_access_lookup_key, unless that is <> */
};

/* As search_add(). An address comes without quotes, as a policy server gets it. */
int postfix_search_add(struct search *search, const struct postfix_lookup *postfix, enum role role, struct slice value,
		       unsigned kinds, struct error *err);

/* Appends what patterns see. They first see it `quoted`, for which nothing is appended unless that differs. */
void postfix_spell_subject(const struct postfix_lookup *postfix, enum role role, struct slice value, bool quoted,
			   struct buf *out);

/* A table's key changes only its case. Returns NULL, or a constant phrase that says why it cannot be kept. */
const char *postfix_entry_parse(struct slice key, unsigned roles, struct entry *entry_r);
