/* The configuration and the lists at one moment. Immutable; hold it for one step of work, not for a connection. */
#pragma once

#include "blocklist/config/config.h"
#include "blocklist/lists/backend.h"
#include "blocklist/lists/listing.h"

struct list {
	struct list_config settings;
	unsigned listing_kinds; /* of the entries that have ever had a listing */

	/* The feed. Without one, these are zero. */
	uint64_t generation;
	struct feed_note note;
	struct bulk *bulk;
	struct backend *backend;
	bool has_previous;
	uint64_t previous_bytes;
};

struct view {
	struct env *env;
	struct store *store;
	struct config *config;
	struct list *lists; /* by name: those that are configured, have a feed or were changed by hand */
	size_t list_count;
	unsigned roles; /* that any list is asked about */
	bool tags; /* whether any list's action is `tag` */
	atomic_uint holders;
};

struct view *view_hold(struct view *view);
void view_release(struct view **view);

/* NULL if there is no such list. */
const struct list *view_find(const struct view *view, const char *name);
/* The same, with an error that suggests a near name. */
const struct list *view_require(const struct view *view, const char *name, struct error *err);

/* Whether this host enforces the listing: it is in force, and was made for a list of this one's kind. */
bool list_enforces(const struct list *list, const struct listing *listing, uint64_t now);

struct list_count {
	uint64_t entries; /* in force, exceptions included */
	uint64_t listings; /* in force */
};

/* Exact. It reads the list's listings, and looks each up in the feed. */
int list_count(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err);
