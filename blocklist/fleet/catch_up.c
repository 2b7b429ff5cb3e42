#include "blocklist/fleet/catch_up.h"

#include <stdlib.h>

#include "base/log.h"
#include "blocklist/fleet/erasures.h"
#include "blocklist/timekeeper/purge.h"

struct offering {
	struct catch_up *catch_up;
	struct parcel sure, doubted, absent;
	size_t count;
};

void catch_up_free(struct catch_up *catch_up)
{
	buf_free(&catch_up->next_key);
	*catch_up = (struct catch_up){ 0 };
}

/* Whether another host has offered all that it has. `purged_r` is the latest time before which one has purged. */
static bool find_witness(struct db *db, const json_t *cards, uint64_t *purged_r)
{
	bool found = false;

	*purged_r = 0;
	for (size_t i = 0; i < json_array_size(cards); i++) {
		const json_t *card = json_array_get(cards, i);

		if (!json_get_text(card, "place").len ||
		    strtoull(json_get_text(card, "id").data, NULL, 16) == store_id(db_store(db)))
			continue;
		found = true;
		if (json_get_count(card, "purged") > *purged_r)
			*purged_r = json_get_count(card, "purged");
	}
	return found;
}

int catch_up_start(struct catch_up *catch_up, struct db *db, struct link *link, uint64_t synced_at, struct error *err)
{
	AUTO(json_decrefp) json_t *cards = NULL;
	uint64_t purged;

	catch_up_free(catch_up);
	*catch_up = (struct catch_up){ CATCH_UP_OFFERING, .cursor = { "0" }, .synced_at = synced_at };
	if (erasures_share(db, link, err) < 0 || redis_read_cards(link, &cards, err) < 0)
		return -1;

	bool alone = !find_witness(db, cards, &purged);

	if (alone)
		purged = env_now(db_env(db)) - PURGE_AGE_MIN;
	if (!synced_at || purged <= synced_at || purged > INT64_MAX)
		return 0;
	catch_up->doubt_before = purged;
	catch_up->alone = alone;
	if (alone)
		log_info("fleet",
			 "this host was last in step at %s, so it offers its old listings only once another is",
			 format_moment(synced_at).text);
	return 0;
}

bool catch_up_can_go_on(const struct catch_up *catch_up, struct db *db, const json_t *cards)
{
	uint64_t purged;

	return catch_up->phase == CATCH_UP_WAITING && find_witness(db, cards, &purged);
}

static int sort_out(void *context, const struct listing *listing, struct error *err)
{
	struct offering *offering = context;
	struct catch_up *catch_up = offering->catch_up;
	bool doubted = listing->clock < catch_up->doubt_before &&
		       (listing->from_fleet || listing->clock <= catch_up->synced_at);

	if (!(doubted && catch_up->alone) &&
	    parcel_add(doubted ? &offering->doubted : &offering->sure, listing, err) < 0)
		return -1;
	if (++offering->count < PARCEL_SIZE)
		return 1;
	buf_clear(&catch_up->next_key);
	listing_row(&catch_up->next_key, listing);
	buf_append_char(&catch_up->next_key, '\0');
	return buf_check(&catch_up->next_key, err);
}

static int offer_page(struct offering *offering, struct db *db, struct link *link, struct error *err)
{
	struct catch_up *catch_up = offering->catch_up;
	struct error damage = { 0 };
	const struct scan_range range = { buf_slice(&catch_up->next_key), .damage = &damage };

	if (listings_scan(db_store(db), FAMILY_LISTINGS, &range, sort_out, offering, err) < 0 ||
	    redis_offer(link, &offering->sure, OFFER_IF_NEWER, NULL, err) < 0 ||
	    redis_offer(link, &offering->doubted, OFFER_IF_KNOWN, &offering->absent, err) < 0 ||
	    parcel_delete_listings(&offering->absent, db, err) < 0)
		return -1;
	if (damage.code)
		log_warning("fleet", "some listings cannot be offered: %s", damage.text);
	catch_up->deleted += offering->absent.count;
	if (offering->count == PARCEL_SIZE)
		return 0;
	if (catch_up->deleted)
		log_info("fleet", "deleted %s listings that the fleet forgot while this host was away",
			 format_count(catch_up->deleted).text);
	catch_up->phase = CATCH_UP_TAKING;
	return 0;
}

static int take_page(struct catch_up *catch_up, struct db *db, struct link *link, struct arrival_counts *counts,
		     struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };

	if (redis_read_newest(link, &catch_up->cursor, &page, err) < 0 ||
	    arrivals_apply(db, page.records, page.count, NULL, counts, err) < 0)
		return -1;
	if (strcmp(catch_up->cursor.id, "0") == 0)
		catch_up->phase = catch_up->alone ? CATCH_UP_WAITING : CATCH_UP_NONE;
	return 0;
}

int catch_up_step(struct catch_up *catch_up, struct db *db, struct link *link, struct arrival_counts *counts,
		  struct error *err)
{
	struct offering offering = { catch_up };
	int result = catch_up->phase == CATCH_UP_OFFERING ? offer_page(&offering, db, link, err)
							  : take_page(catch_up, db, link, counts, err);

	parcel_free(&offering.sure);
	parcel_free(&offering.doubted);
	parcel_free(&offering.absent);
	return result;
}
