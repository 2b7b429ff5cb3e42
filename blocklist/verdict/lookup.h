/* The keys of a batch of values, and what a list's feed says of them all at once. For the judge. */
#pragma once

#include "blocklist/mail/pattern_set.h"
#include "blocklist/verdict/verdict.h"

/* Working memory for one thread at a time; { 0 } is ready for use. */
struct lookup {
	const struct view *view;
	enum role role;
	const struct slice *values;
	size_t count;

	struct search search;
	struct buf ends; /* size_t: where each value's keys end in the search */
	struct buf texts; /* struct slice: the keys put to one list's feed */
	struct buf answers; /* enum key_state: its answers */
	struct buf states; /* uint8_t: the same for every key of the search */
	bool has_states; /* false if the feed must be asked key by key, as after a failure that may not touch them all
			  */

	bool logged_in; /* the list in hand SPARES_MOSTLY */
	bool met_removal; /* the search of the list in hand has passed an entry that was removed by hand */
	bool is_table; /* that list is one of Postfix's, so the keys are those of `postfix` */
	struct postfix_lookup postfix;
	bool on_route; /* the search is of a value's routed keys, and not of its others */

	struct listing_finder finder, nearer_finder; /* for the level in hand, and for those before it */
	struct snapshot *snapshot; /* taken when first needed */
	uint64_t now; /* likewise */
	struct pattern_walk walk;
	struct buf subject, feed_text, entry, rule;
	struct error failure;
};

/* Makes the keys of those kinds for some values, which it borrows. Set the search's options and `is_table` first. */
int lookup_begin(struct lookup *lookup, const struct view *view, enum role role, const struct slice *values,
		 size_t count, unsigned kinds);
/* Lets go of the store. */
void lookup_end(struct lookup *lookup);
void lookup_free(struct lookup *lookup);

/* Asks the list's feed about every key at once, so that its digests and filter probes overlap. */
void lookup_ask_feed(struct lookup *lookup, const struct list *list);
/* After that, the first value from that place on of which the list may have something to say; or their count. */
size_t lookup_skip(const struct lookup *lookup, const struct list *list, size_t from);

/* For lists that are asked key by key: the MD5 digest of every key, or NULL on error. */
const struct key128 *lookup_digests(struct lookup *lookup);
/* The place of the value's first key; for the count of values, that of all keys. */
static inline size_t lookup_first_key(const struct lookup *lookup, size_t value)
{
	return value ? ((const size_t *)lookup->ends.data)[value - 1] : 0;
}
