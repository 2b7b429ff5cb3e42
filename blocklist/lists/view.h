/* The configuration and the lists at one moment. Immutable; hold it for one step of work, not for a connection. */
#pragma once

#include "blocklist/config/config.h"
#include "blocklist/lists/feed.h"
#include "blocklist/lists/listing.h"

struct list {
	struct list_config settings;
	unsigned listing_kinds; /* of the entries that have ever had a listing */
	bool own; /* this host has it in its own right, and not only because changes came from the fleet */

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

/* Reads what the store holds now. Backends that `before`, which may be NULL, has for the same feeds are shared. */
int view_build(struct env *env, struct store *store, struct config *config, const struct view *before,
	       struct view **view_r, struct error *err);
/* Fails if its configuration would make an allow list of a filled blocklist, or the other way round. */
int view_check_senses(const struct view *view, struct error *err);

struct view *view_hold(struct view *view);
void view_release(struct view **view);

/* NULL if there is no such list. */
const struct list *view_find(const struct view *view, const char *name);
/* The same, with an error that suggests a near name. */
const struct list *view_require(const struct view *view, const char *name, struct error *err);

/* The list, or if there is none the one that a first change would make. It borrows from the view. */
struct list view_find_or_default(const struct view *view, const char *name);

static inline bool list_allows(const struct list *list)
{
	return list->settings.action == ACTION_ALLOW;
}

/* The kinds of entry that it may hold: no others need be looked up. */
static inline unsigned list_kinds(const struct list *list)
{
	return list->note.current.kinds | list->listing_kinds;
}

/* Whether it has anything to say of addresses in that role. Only the envelope's sender is ever allowed. */
static inline bool list_is_asked(const struct list *list, enum role role)
{
	return list_kinds(list) && (list_allows(list) ? role_type(role)->can_allow : list->settings.roles & role);
}

/* Whether the listing was made for a list of this one's kind. One from another host may not have been. */
bool list_suits(const struct list *list, const struct listing *listing);
/* What the list says of an entry, given its listing in force, if any, and the feed's mark. */
enum mark list_mark(const struct listing *listing, enum mark in_feed);
/* Whether this host enforces the listing: it is in force, and suits the list. */
bool list_enforces(const struct list *list, const struct listing *listing, uint64_t now);

struct list_count {
	uint64_t entries; /* in force, exceptions included */
	uint64_t listings; /* in force */
};

/* Exact. It reads the list's listings, and looks each up in the feed. */
int list_count(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err);
