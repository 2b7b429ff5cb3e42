/* Reads the audit trail. */
#pragma once

#include "blocklist/state/audit/record.h"
#include "store/store.h"

/* { 0 } asks for every record. */
struct audit_query {
	/*
	 * An address in any spelling, which finds what the same entry would match, in one short scan. An entry of
	 * another kind will do too, but has to be sought in the whole trail. `sender` also finds the address of a
	 * header's match.
	 */
	const char *sender, *recipient;
	const char *delimiters; /* of a recipient's tag. Any but the plus sign means a search of the whole trail. */
	const char *client; /* an IP address, a network, or a domain that holds the client's name */
	const char *login, *list, *queue_id;
	struct slice scope; /* as audit_record_is_for() takes it */
	bool partial; /* any part of an address, a client or a login will do, but a whole address stays what it is */
	unsigned actions; /* a bit for each enum action; 0 for all */
	enum { AUDIT_ANY_MODE, AUDIT_ENFORCED, AUDIT_SHADOW } mode;
	uint64_t since, until; /* both included; 0 sets no bound */
	uint64_t limit; /* if not 0, on the records visited */
	uint64_t effort; /* if not 0, on the records read */
	/* If not NULL, it is given each record that is read but not wanted. */
	int (*pass)(void *context, const struct audit_record *record, struct error *err);
};

/* The record is valid during the call. Returns 0, or -1 on error. */
typedef int audit_visitor(void *context, const struct audit_record *record, struct error *err);

/* Newest first. */
int audit_each(struct store *store, const struct audit_query *query, audit_visitor *visit, void *context,
	       struct error *err);

/* Returns 1 with the record, whose slices point into `scratch`; 0 if it is not here; -1 on error. */
int audit_find(struct store *store, struct audit_id id, struct buf *scratch, struct audit_record *record_r,
	       struct error *err);

/* The host in the ids of the records that are written to this store. */
static inline uint32_t audit_host(const struct store *store)
{
	return (uint32_t)(store_id(store) >> 32);
}
