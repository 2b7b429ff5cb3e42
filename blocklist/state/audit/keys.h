/* The row keys of the two audit families, and the names by which an address is found in them. */
#pragma once

#include "blocklist/mail/search.h"
#include "blocklist/state/audit/record.h"
#include "store/rowkey.h"

/* Both are stored. */
#define AUDIT_BUCKETS 8
enum audit_side { AUDIT_SENDER = 's', AUDIT_RECIPIENT = 'r' };

/* The reversed time and sequence, with which every key ends. */
struct audit_order {
	char bytes[12];
};

struct audit_order audit_order_of(struct audit_id id);

static inline struct slice audit_order_slice(const struct audit_order *order)
{
	return slice_make(order->bytes, sizeof(order->bytes));
}

/* Working memory for one thread. */
struct audit_keys {
	struct rowkey_hasher *md5, *sha1;
	struct search search;
	struct buf odd_name, key, value, hashed;
	const char *delimiters; /* if not NULL, audit_record_has() also sees a tag that starts at one of these */
};

int audit_keys_init(struct audit_keys *keys, struct error *err);
/* Harmless on a zeroed struct. */
void audit_keys_free(struct audit_keys *keys);

/* Appends the name under which the address is asked for: its entry, or if it has none its text in lower case. */
int audit_name(struct audit_keys *keys, struct slice address, struct buf *name, struct error *err);

/* Whether the name, or the entry of one of those kinds, matches an address on that side of the record; or -1. */
int audit_record_has(struct audit_keys *keys, const struct audit_record *record, enum audit_side side,
		     struct slice name, unsigned kinds, struct error *err);

/* These leave their result in `keys->key`, where a failure shows. The second has AUDIT_ADDRESS_PREFIX bytes. */
void audit_time_key(struct audit_keys *keys, struct audit_id id);
void audit_address_prefix(struct audit_keys *keys, enum audit_side side, struct slice name);

/* Adds the record by time, and again under each name of each of its addresses. */
int audit_put(struct audit_keys *keys, struct batch *batch, const struct audit_record *record, struct error *err);
