/* One verdict on one recipient of one message, as the audit trail keeps it. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "blocklist/mail/action.h"
#include "blocklist/mail/envelope.h"
#include "blocklist/mail/role.h"

/* A record's key, and the host that has it. */
struct audit_id {
	uint64_t time;
	uint32_t sequence;
	uint32_t host;
};

static inline bool audit_id_equal(struct audit_id a, struct audit_id b)
{
	return a.time == b.time && a.sequence == b.sequence && a.host == b.host;
}

/* The id as it stands in a bounce: letters, digits and hyphens. */
struct reference {
	char text[40];
};

struct reference reference_format(struct audit_id id);
bool reference_parse(struct slice text, struct audit_id *id_r);

/* The id in hex, as a cursor has it. Places sort the oldest first, in one order on every host. */
struct audit_place {
	char text[33];
};

struct audit_place audit_place_of(struct audit_id id);

struct audit_record {
	struct audit_id id;
	enum action action;
	enum role role; /* of the address that matched */
	bool shadow; /* the mail passed all the same */
	bool by_hand;
	struct envelope mail; /* its texts, with the addresses as seen, without brackets */
	struct slice header_address; /* that matched, with a role in a header */
	struct slice list, entry;
	uint64_t time; /* by the clock, which the writer reads; the id's is later if the clock had stepped back */
	struct slice scope; /* of the listing or list that decided; empty for the site */
	struct slice from; /* the first address in the From header, if that was seen */
	struct slice mailbox; /* to which the recipient leads, as an alias or by a route */
	struct slice because_of; /* the reference of another recipient's verdict, which this one only shares */
	struct slice other_headers[OTHER_HEADERS_MAX]; /* further addresses in its headers that a blocklist matched */
};

/* Where its texts are, in their stored order. */
#define AUDIT_RECORD_TEXTS(record) \
	&(record)->mail.client, &(record)->mail.queue_id, &(record)->mail.sender, &(record)->mail.recipient, \
		&(record)->header_address, &(record)->list, &(record)->entry, &(record)->mail.client_name, \
		&(record)->mail.helo, &(record)->mail.login, &(record)->scope, &(record)->from, &(record)->mailbox, \
		&(record)->because_of, &(record)->other_headers[0], &(record)->other_headers[1]

/* The value that matched; of a client, its address. */
struct slice audit_record_matched(const struct audit_record *record);

/* With `from` and `header_address`. */
#define AUDIT_HEADERS_MAX (2 + OTHER_HEADERS_MAX)

/* The mail, to be judged again. Of its headers it has only the addresses that were kept, for which it needs room. */
struct envelope audit_record_mail(const struct audit_record *record, struct slice addresses_r[AUDIT_HEADERS_MAX]);

void audit_record_encode(struct buf *out, const struct audit_record *record);
/* The slices point into the bytes. */
int audit_record_decode(struct slice bytes, struct audit_record *record_r, struct error *err);

/* Whether the mail was for that mailbox or domain, or for an alias of it. All mail is for the site's empty scope. */
bool audit_record_is_for(const struct audit_record *record, struct slice scope);

/* As `audit --json` prints it; `confined` leaves out another recipient's list. NULL if memory runs out. */
json_t *audit_record_json(const struct audit_record *record, bool confined);
