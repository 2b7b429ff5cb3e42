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

/* The id as it stands in a bounce: letters, digits and hyphens. */
struct reference {
	char text[40];
};

struct reference reference_format(struct audit_id id);
bool reference_parse(struct slice text, struct audit_id *id_r);

struct audit_record {
	struct audit_id id;
	enum action action;
	enum role role; /* of the address that matched */
	bool shadow; /* the mail passed all the same */
	bool by_hand;
	struct envelope mail; /* its texts, with the addresses as seen, without brackets */
	struct slice header_address; /* that matched, with ROLE_HEADERS */
	struct slice list, entry;
	uint64_t time; /* by the clock, which the writer reads; the id's is later if the clock had stepped back */
	struct slice scope; /* of the listing or list that decided; empty for the site */
};

/* Where its texts are, in their stored order. */
#define AUDIT_RECORD_TEXTS(record) \
	&(record)->mail.client, &(record)->mail.queue_id, &(record)->mail.sender, &(record)->mail.recipient, \
		&(record)->header_address, &(record)->list, &(record)->entry, &(record)->mail.client_name, \
		&(record)->mail.helo, &(record)->mail.login, &(record)->scope

/* The value that matched; of a client, its address. */
struct slice audit_record_matched(const struct audit_record *record);

void audit_record_encode(struct buf *out, const struct audit_record *record);
/* The slices point into the bytes. */
int audit_record_decode(struct slice bytes, struct audit_record *record_r, struct error *err);

/* As `audit --json` prints it. NULL if memory runs out. */
json_t *audit_record_json(const struct audit_record *record);
