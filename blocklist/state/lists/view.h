/* The configuration and the lists at one moment. Immutable; hold it for one step of work, not for a connection. */
#pragma once

#include "blocklist/config/config.h"
#include "blocklist/state/lists/catalog.h"
#include "blocklist/state/lists/feed.h"
#include "blocklist/state/lists/listing.h"

struct digest_index;
struct list_index;
struct list_patterns;
struct scope_patterns;

struct list {
	struct list_config settings; /* with what the list remembers */
	unsigned listing_kinds; /* of the entries that have ever had a listing for the site */
	bool own; /* this host has it in its own right, and not only because changes came from the fleet */
	struct catalog_record record; /* zero if it has none */
	const struct list *before; /* the one that it comes after, or NULL */
	struct list_patterns *hand_patterns, *feed_patterns; /* NULL if it has none */
	struct digest_index *digests; /* NULL unless a zone serves its addresses */
	uint64_t scopes_hash; /* stands for its `for`; 0 if it has none */
	size_t column; /* in the index */
	bool recalled; /* its section is gone, so it owns what `settings` points to */

	/* The feed. Without one these are zero, but after the undo of a first load the store still has its versions. */
	uint64_t generation;
	struct feed_note note;
	struct bulk *bulk;
	struct backend *backend;
	bool has_previous;
	uint64_t previous_bytes;
};

/* What list_count_lately() last found. */
struct kept_count {
	_Atomic uint64_t entries, listings, good_until;
};

struct view {
	struct env *env;
	struct store *store;
	struct config *config;
	struct list *lists; /* by name: those that are configured, have a feed or were changed by hand */
	size_t list_count;
	struct kept_count *counts; /* for each list; the one part of a view that changes */
	/* Up to `kinds`, these leave out the lists that are asked only by name. */
	unsigned roles; /* that any list is asked about */
	bool tags; /* whether any list's action is `tag` */
	bool verifies; /* whether any allow or trigger may need SPF */
	bool personal; /* whether a verdict on a sender can differ from one recipient to another */
	bool ports; /* whether any list exempts a port */
	bool sparing_needs_allows; /* whether allow lists can matter to mail that is trusted or authenticated */
	unsigned kinds[ROLES_END]; /* by role: those that any list in that role may hold */
	struct prefixes prefixes; /* of all their networks */
	struct list_index *index;
	struct scope_patterns *scope_patterns; /* the db's */
	struct catalog catalog;
	atomic_uint holders;

	/* For view_suppose(). */
	const struct listing *supposed;
	size_t supposed_count;
	uint64_t supposed_time; /* 0 for now; it may be set at any time */
};

/* Reads what the store holds now. Backends that `before`, which may be NULL, has for the same feeds are shared. */
int view_build(struct env *env, struct store *store, struct config *config, const struct view *before,
	       struct view **view_r, struct error *err);
/* Fails if its configuration would turn a filled list round, or make it check another sort of thing. */
int view_check_types(const struct view *view, struct error *err);
/* These fail if a trigger's list is missing, allows, or checks another kind of key. */
int view_check_trigger(const struct view *view, const struct trigger_config *trigger, struct error *err);
int view_check_triggers(const struct view *view, struct error *err);
/* For the store's writer: saves what each list now does, so that it outlasts the section. A failure is only logged. */
void view_remember(const struct view *view);

/*
 * The view as it would be with those listings, none of which is a pattern, for the judge alone. It borrows them and
 * the view. On failure too, the second must free it.
 */
int view_suppose(const struct view *view, const struct listing *listings, size_t count, struct view *supposed_r,
		 struct error *err);
void view_free_supposed(struct view *supposed);

/* Whether it is only for some scopes, or has ever had a listing for one. */
static inline bool list_has_scopes(const struct list *list)
{
	return list->record.scoped_kinds || list->settings.scopes.count;
}

static inline uint64_t view_now(const struct view *view)
{
	return view->supposed_time ? view->supposed_time : env_now(view->env);
}

struct view *view_hold(struct view *view);
void view_release(struct view **view);

/* NULL if there is no such list. */
const struct list *view_find(const struct view *view, const char *name);
/* The same, with an error that suggests a near name. */
const struct list *view_require(const struct view *view, const char *name, struct error *err);
/* Fails likewise, unless the list is built in and only yet to be made. */
int view_check_name(const struct view *view, const char *name, struct error *err);

/* The list, or if there is none the one that a first change would make. It borrows from the view. */
struct list view_find_or_default(const struct view *view, const char *name);

/* The same, as --action and --check, either of which may be NULL, would make it. */
int list_choose(const struct view *view, const char *name, const char *action, const char *check, struct list *list_r,
		struct error *err);
/* Gives a list that is not in the view its `remembered` settings. On failure too, the second must free them. */
int list_recall(const struct view *view, struct list *list, struct error *err);
void list_forget(struct list *list);
/* Brings a record up to date with the list. Returns 1 if that changed it, 0 if not, -1 on error. */
int list_note_settings(const struct list *list, struct catalog_record *record, struct error *err);
/* The same in the store, durably, in the middle of a change. */
int list_remember(const struct view *view, const struct list *list, struct error *err);

static inline bool list_in_shadow(const struct list *list, uint64_t now)
{
	return list->settings.shadow || now < list->record.paused_until;
}

static inline bool list_allows(const struct list *list)
{
	return list->settings.action == ACTION_ALLOW;
}

/* Whether it stands for one of Postfix's tables, and matches as that would. */
static inline bool list_is_table(const struct list *list)
{
	return list->settings.by_name && list->note.current.is_postfix;
}

/* Of enum exemption: the setting, or the default of what the list checks. */
static inline unsigned list_exemptions(const struct list *list, const struct config *config)
{
	if (list->settings.exempt.given || !role_is(list->settings.roles, TRAIT_EXEMPTED))
		return list->settings.exempt.kinds;
	return EXEMPT_TRUSTED | EXEMPT_ALLOWED | (config->exempt_authenticated ? EXEMPT_AUTHENTICATED : 0);
}

/* Whether nothing that is said for a mailbox or a domain can lift its entries. */
static inline bool list_is_mandatory(const struct list *list, const struct config *config)
{
	return !(list_exemptions(list, config) & EXEMPT_ALLOWED) && !role_is(list->settings.roles, TRAIT_RECIPIENT) &&
	       list->settings.action != ACTION_ALLOW;
}

/* The kinds of entry that it may hold: no others need be looked up. */
static inline unsigned list_kinds(const struct list *list)
{
	return list->note.current.kinds | list->listing_kinds | list->record.scoped_kinds;
}

/* Whether it has anything to say of values in that role. */
static inline bool list_is_asked(const struct list *list, enum role role)
{
	return list_kinds(list) && (list->settings.roles & role);
}

/* Sets what a listing says of its list: the name, action, roles and hash of scopes. */
void list_fill_listing(const struct list *list, struct listing *listing);
/* Whether the listing was made for a list of this one's kind. One from another host may not have been. */
bool list_suits(const struct list *list, const struct listing *listing);
/* For one that does not: says why and what to do, in the buffer. */
const char *list_misfit(const struct list *list, const struct listing *listing, struct buf *text);
/* What the list says of an entry, given its listing in force, if any, and the feed's state. */
enum key_state list_key_state(const struct listing *listing, enum key_state in_feed);
/* Whether this host enforces the listing: it is in force, and suits the list. */
bool list_enforces(const struct list *list, const struct listing *listing, uint64_t now);

struct list_count {
	uint64_t entries; /* in force, exceptions included */
	uint64_t listings; /* in force */
};

/* Exact. It reads the list's listings, and looks each up in the feed. */
int list_count(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err);
/* The same for one of the view's own lists. A count that was slow to make stands for a while. */
int list_count_lately(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err);
