/* What was said of an entry by hand. It outranks the feed, and its older versions are its history. */
#pragma once

#include "blocklist/mail/entry.h"
#include "store/store.h"

#define LISTING_FORMAT 3
#define LISTING_REASON_MAX 1000
#define LISTING_NAME_MAX 255
/* Room for a few listings with long reasons, each over another. */
#define LISTING_COVERED_MAX 8192

/* The numbers are stored. */
enum listing_verb { LISTING_ADD, LISTING_REMOVE, LISTING_EXCEPT, LISTING_FORGET, LISTING_VERBS };

/* The slices belong to whatever it was decoded from. */
struct listing {
	struct slice list, entry;
	enum listing_verb verb;
	uint8_t action; /* enum action: the list's, where and when the change was made */
	uint8_t roles; /* likewise */
	bool allow_wide; /* the author overrode the guard */
	bool from_fleet; /* it came here through the server */
	uint64_t clock; /* a hybrid logical clock, in microseconds; the greater wins, then the greater host */
	uint64_t host;
	uint64_t expires; /* 0: never */
	struct slice host_name, author, reason;
	struct slice scope; /* empty for the whole site */
	struct slice rule; /* in a `map` list, as rule_append() spells it; empty for REJECT */
	uint64_t made_at; /* when it was first made, if `undo` or `import listings` has made it again; else 0 */
	bool by_trigger; /* no person made it */
	uint64_t scopes_hash; /* stands for the list's `for`, where and when the change was made; 0 if it had none */
	struct slice covered; /* the listings that return when it expires, as listing_cover() spells them */
};

/* What a person gives, with an error (EINVAL) that says how to mend it. */
int listing_parse_for(struct slice text, unsigned roles, struct entry *entry_r, struct error *err);
int listing_check_reason(struct slice reason, struct error *err);

const char *listing_verb_name(enum listing_verb verb);
/* Whether it still has a say: it is no `forget`, and has not expired. */
bool listing_in_force(const struct listing *listing, uint64_t now);

/* Appends what a listing that expires then must keep as `covered`, so that `last` returns. */
void listing_cover(struct buf *out, struct listing last, uint64_t expires);
/* Takes the first listing off a `covered`. False at the end. */
bool listing_next_covered(struct slice *covered, struct listing *listing_r);
/* If it has expired by then, makes it say what it has covered. It keeps its own clock and host. */
void listing_uncover(struct listing *listing, uint64_t now);

static inline uint64_t listing_made_at(const struct listing *listing)
{
	return listing->made_at ? listing->made_at : listing->clock;
}

static inline bool listing_has_same_row(const struct listing *a, const struct listing *b)
{
	return slice_equal(a->entry, b->entry) && slice_equal(a->scope, b->scope) && slice_equal(a->list, b->list);
}

/* Whether `a` wins over `b`, the same way on every host. */
bool listing_supersedes(const struct listing *a, const struct listing *b);

/* The same bytes serve the store and the fleet. Decoding checks the form, not the entry. */
void listing_encode(struct buf *out, const struct listing *listing);
int listing_decode(struct slice bytes, struct listing *listing_r, struct error *err);
/* Appends the row key, which its list, scope and entry make. With none of the last two, it starts all the list's keys.
 */
void listing_row(struct buf *out, const struct listing *listing);

/* Holds the bytes of the listing last found; { 0 } is ready for use. */
struct listing_finder {
	struct buf key, value;
};

/* The entry's newest listing, uncovered, and valid until the finder is used again. Returns 1, 0 if none, or -1. */
int listing_get(struct listing_finder *finder, struct snapshot *snapshot, const struct listing *wanted, uint64_t now,
		struct listing *listing_r, struct error *err);
void listing_finder_free(struct listing_finder *finder);

/* Returns 1 to go on, 0 to stop, -1 on error. */
typedef int listing_visitor(void *context, const struct listing *listing, struct error *err);

/* Visits a range of cells whose values are listings. They are uncovered, unless all versions are asked for. */
int listings_scan(struct store *store, unsigned family, const struct scan_range *range, listing_visitor *visit,
		  void *context, struct error *err);
/* Visits the newest listing of each entry of the list, or of every list if it is NULL. */
int listings_each(struct store *store, const char *list, listing_visitor *visit, void *context, struct error *err);
/* The same for a mailbox, or for a domain and its mailboxes. */
int listings_within(struct store *store, const char *list, struct slice scope, listing_visitor *visit, void *context,
		    struct error *err);
/* The same for the patterns of exactly that scope. */
int listings_of_patterns(struct store *store, const char *list, struct slice scope, listing_visitor *visit,
			 void *context, struct error *err);
/* Visits each version of one, newest first. */
int listing_versions(struct store *store, const struct listing *wanted, listing_visitor *visit, void *context,
		     struct error *err);
