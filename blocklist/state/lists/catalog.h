/* What the store remembers of each list apart from its feed: one record a list, in the `lists` family. */
#pragma once

#include "blocklist/config/config.h"
#include "blocklist/state/lists/listing.h"

/* What a list does and checks. Zero is unknown. */
struct list_type {
	enum action action;
	unsigned roles;
};

struct catalog_record {
	char name[LIST_NAME_MAX + 1];
	bool own; /* a change was made to it on this host */
	bool exists; /* a change to it has been enforced; if not, all that came from the fleet was for another kind */
	bool allows; /* whether it did so then */
	bool dropping; /* it is gone, but its feed and listings are still to be cleared away */
	unsigned kinds; /* of the entries that have had a listing */
	uint64_t dropped_at; /* older changes from the fleet do not bring it back */
	unsigned scoped_kinds; /* of those that have had one for a mailbox or a domain */
	unsigned scoped_levels; /* a bit for each enum level that those were for */
	struct prefixes prefixes; /* of all those that are networks */
	uint64_t pattern_changes; /* grows with each listing of a pattern for the site */
	uint64_t paused_until;
	struct list_type chosen; /* by --action and --check */
	struct list_type last; /* that was in force, which stays if the section is deleted */
	char *last_settings; /* likewise its section's `remembered`, or NULL. The catalog owns it. */
};

struct catalog {
	struct catalog_record *records; /* by name */
	size_t count, capacity;
};

int catalog_read(struct store *store, struct catalog *catalog_r, struct error *err);
int catalog_copy(const struct catalog *catalog, struct catalog *copy_r, struct error *err);
void catalog_free(struct catalog *catalog);

/* NULL if there is none. */
struct catalog_record *catalog_find(const struct catalog *catalog, const char *name);
/* The record, made empty if there was none; valid until the next call. NULL on error. */
struct catalog_record *catalog_find_or_add(struct catalog *catalog, const char *name, struct error *err);

/* The same for a catalog that holds only the records that were asked for, which it reads from the store. */
struct catalog_record *catalog_fetch(struct catalog *catalog, struct store *store, const char *name, struct error *err);

/* Notes the kind of its entry, so that lookups try it. */
void catalog_note_entry(struct catalog_record *record, const struct listing *listing);

int catalog_put(struct batch *batch, const struct catalog_record *record, struct error *err);
/* The same as one durable write, for which a full disk still has room. */
int catalog_write(struct store *store, const struct catalog_record *record, struct error *err);

/*
 * A drop has two steps. The first is one batch, after which the list is gone; the second clears away what
 * any such list has left, and is run again after a crash.
 */
int catalog_begin_drop(struct batch *batch, const char *name, uint64_t now, struct error *err);
int catalog_finish_drops(struct store *store, struct error *err);
/* Only the feed, if there is one. */
int catalog_drop_feed(struct store *store, const char *name, struct error *err);
