#include "blocklist/fleet/catch_up.h"

#include "base/log.h"
#include "blocklist/state/hosts.h"
#include "blocklist/state/retention.h"

struct offering {
	struct catch_up *catch_up;
	struct listing_array sure, doubted, absent;
	size_t count;
};

void catch_up_free(struct catch_up *catch_up)
{
	buf_free(&catch_up->next_key);
	*catch_up = (struct catch_up){ 0 };
}

/* Whether another host has offered all that it has. `purged_r` is the latest time before which one has purged. */
static bool find_witness(struct member *member, const json_t *cards, uint64_t *purged_r)
{
	bool found = false;

	*purged_r = 0;
	for (size_t i = 0; i < json_array_size(cards); i++) {
		const json_t *card = json_array_get(cards, i);

		if (!json_get_text(card, "place").len ||
		    host_id_parse(json_get_text(card, "id")) == store_id(db_store(member->db)))
			continue;
		found = true;
		if (json_get_count(card, "purged") > *purged_r)
			*purged_r = json_get_count(card, "purged");
	}
	return found;
}

int catch_up_start(struct catch_up *catch_up, struct member *member, uint64_t synced_at, struct error *err)
{
	AUTO(json_decrefp) json_t *cards = NULL;
	uint64_t purged;

	catch_up_free(catch_up);
	*catch_up = (struct catch_up){ CATCH_UP_OFFERING, .cursor = { "0" }, .synced_at = synced_at };
	if (member_share_erasures(member, err) < 0 || redis_read_cards(&member->link, &cards, err) < 0)
		return -1;

	bool alone = !find_witness(member, cards, &purged);

	if (alone)
		purged = env_now(db_env(member->db)) - PURGE_AGE_MIN;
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

bool catch_up_can_go_on(const struct catch_up *catch_up, struct member *member, const json_t *cards)
{
	uint64_t purged;

	return catch_up->phase == CATCH_UP_WAITING && find_witness(member, cards, &purged);
}

static int sort_out(void *context, const struct listing *listing, struct error *err)
{
	struct offering *offering = context;
	struct catch_up *catch_up = offering->catch_up;
	bool doubted = listing->clock < catch_up->doubt_before &&
		       (listing->from_fleet || listing->clock <= catch_up->synced_at);

	if (!(doubted && catch_up->alone) &&
	    listing_array_add(doubted ? &offering->doubted : &offering->sure, listing, err) < 0)
		return -1;
	if (++offering->count < LISTING_ARRAY_SIZE)
		return 1;
	buf_clear(&catch_up->next_key);
	listing_row(&catch_up->next_key, listing);
	buf_append_char(&catch_up->next_key, '\0');
	return buf_check(&catch_up->next_key, err);
}

static int offer_page(struct offering *offering, struct member *member, struct error *err)
{
	struct catch_up *catch_up = offering->catch_up;
	struct error damage = { 0 };
	const struct scan_range range = { buf_slice(&catch_up->next_key), .damage = &damage };

	if (listings_scan(db_store(member->db), FAMILY_LISTINGS, &range, sort_out, offering, err) < 0 ||
	    redis_offer(&member->link, &offering->sure, OFFER_IF_NEWER, NULL, err) < 0 ||
	    redis_offer(&member->link, &offering->doubted, OFFER_IF_KNOWN, &offering->absent, err) < 0 ||
	    listing_array_delete_listings(&offering->absent, member->db, err) < 0)
		return -1;
	if (damage.code)
		log_warning("fleet", "some listings cannot be offered: %s", damage.text);
	catch_up->deleted += offering->absent.count;
	if (offering->count == LISTING_ARRAY_SIZE)
		return 0;
	if (catch_up->deleted)
		log_info("fleet", "deleted %s listings that the fleet forgot while this host was away",
			 format_count(catch_up->deleted).text);
	catch_up->phase = CATCH_UP_TAKING;
	return 0;
}

static int take_page(struct catch_up *catch_up, struct member *member, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };

	if (redis_read_newest(&member->link, &catch_up->cursor, &page, err) < 0 ||
	    member_receive(member, &page, NULL, err) < 0)
		return -1;
	if (strcmp(catch_up->cursor.id, "0") == 0)
		catch_up->phase = catch_up->alone ? CATCH_UP_WAITING : CATCH_UP_NONE;
	return 0;
}

int catch_up_step(struct catch_up *catch_up, struct member *member, struct error *err)
{
	struct offering offering = { catch_up };
	int result = catch_up->phase == CATCH_UP_OFFERING ? offer_page(&offering, member, err)
							  : take_page(catch_up, member, err);

	listing_array_free(&offering.sure);
	listing_array_free(&offering.doubted);
	listing_array_free(&offering.absent);
	return result;
}
