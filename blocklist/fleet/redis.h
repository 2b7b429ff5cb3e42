/* What the hosts keep on the server: a stream of changes, each entry's newest listing, the shared records, and each
 * host's card. */
#pragma once

#include "base/json.h"
#include "blocklist/fleet/link.h"
#include "blocklist/state/listing_array.h"
#include "blocklist/state/outbox.h"

#define REDIS_BATCH 1000

/* Up to REDIS_BATCH encoded listings or shared records, as the server gave them: any may be malformed. { 0 } is empty.
 */
struct redis_page {
	redisReply *reply;
	struct slice *records;
	size_t count, capacity;
};

void redis_page_free(struct redis_page *page);

enum offer {
	OFFER_IF_NEWER, /* a listing that supersedes what the server has is kept, and enters the stream */
	OFFER_IF_KNOWN, /* likewise, unless the server has none for that entry: it is then added to `absent` */
	OFFER_ALWAYS, /* every listing enters the stream */
	OFFER_FRESH, /* and the short stream of fresh changes too, which a host reads while it is behind */
	OFFER_WITHDRAW, /* the server forgets the listing, unless it has been superseded */
	OFFER_REWORD, /* likewise, but it keeps these words for it instead */
};

int redis_offer(struct link *link, const struct listing_array *listing_array, enum offer offer,
		struct listing_array *absent, struct error *err);
/* The same for an array of shared records, which enter the same stream. */
int redis_offer_shared(struct link *link, const json_t *records, enum offer offer, struct error *err);
/* Drops the streams' entries from before that time. Given 0 it drops all, and every host then catches up. */
int redis_trim(struct link *link, uint64_t before, struct error *err);
/* Adds this host's erasures to the server's, and gives all. Both are objects from digests in hex to times. */
int redis_share_erasures(struct link *link, json_t *own, uint64_t forget_before, json_t **all_r, struct error *err);
int redis_time(struct link *link, uint64_t *time_r, struct error *err);

/* Marks the stream's end, from which a host that has read every newest listing can follow. */
int redis_join(struct link *link, struct place *place_r, struct error *err);
/* One page of the newest listings, or of the shared records. Start with a place of "0"; it is that again after the last
 * page. */
int redis_read_newest(struct link *link, struct place *cursor, struct redis_page *page, struct error *err);
int redis_read_shared(struct link *link, struct place *cursor, struct redis_page *page, struct error *err);

enum redis_news {
	REDIS_NOTHING,
	REDIS_SOME, /* and that was all */
	REDIS_MORE,
	REDIS_PLACE_GONE, /* the stream was trimmed past it, or the server lost data */
};

/* Reads the changes after the place, and moves it on. Returns an enum redis_news, or -1. */
int redis_read_changes(struct link *link, struct place *place, struct redis_page *page, struct error *err);
/* The same for the fresh changes, all of which are in the long stream too. */
int redis_read_fresh(struct link *link, struct place *place, struct redis_page *page, struct error *err);
/* Asks to be told, by a reply within about a second, when there are changes after the place. */
int redis_watch(struct link *link, const struct place *place, struct error *err);

enum { REDIS_HAS_NEWEST = 1, REDIS_HAS_SHARED = 2 };

/* Puts up the host's card, stamped with the server's time. Returns the bits for what has not been lost, or -1. */
int redis_post_card(struct link *link, uint64_t host, const json_t *card, struct error *err);
/* Every host's card, as an array. Each gains `id`, and `silence`: the microseconds since it was put up. */
int redis_read_cards(struct link *link, json_t **cards_r, struct error *err);
/* The microseconds for which the first change after the place has waited; 0 if there is none. */
int redis_lag(struct link *link, const struct place *place, uint64_t *lag_r, struct error *err);
