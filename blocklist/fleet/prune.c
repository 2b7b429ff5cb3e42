#include "blocklist/fleet/prune.h"

#include "blocklist/state/retention.h"

void prune_free(struct prune *prune)
{
	batch_free(&prune->done);
	erasures_free(&prune->erasures);
	*prune = (struct prune){ 0 };
}

static int take_request(void *context, const struct cell *cell, struct error *err)
{
	struct prune *prune = context;
	enum prune_kind kind = (uint8_t)cell->key.data[cell->key.len - 1];

	prune->kind = kind > prune->kind ? kind : prune->kind;
	batch_delete(&prune->done, FAMILY_FLEET, cell->key);
	return 1;
}

int prune_start(struct prune *prune, struct member *member, struct error *err)
{
	struct purge_record purge;

	if (prune->running)
		return 1;
	if (bookkeeping_each(db_store(member->db), ROW_PRUNE, take_request, prune, err) < 0)
		return -1;
	if (!prune->done.count)
		return 0;
	if (purge_record_read(member->db, &purge, err) < 0 || member_share_erasures(member, err) < 0 ||
	    erasures_read(member->db, &prune->erasures, err) < 0)
		return -1;
	prune->over_before = purge.horizon;
	prune->cursor = (struct place){ "0" };
	prune->running = true;
	return 1;
}

/* A listing that is dated ahead by another host's clock is offered again by that host, after the cut. */
static int consider(struct prune *prune, struct slice record, uint64_t now, struct listing_array *unwanted,
		    struct error *err)
{
	struct listing listing;

	if (listing_decode(record, &listing, err) < 0)
		return 0;

	int erased = erasures_cover(&prune->erasures, &listing, err);
	bool over = listing_is_over(&listing, prune->over_before);
	bool early = prune->kind >= PRUNE_RETRACT && listing.clock > now + CLOCK_TOLERANCE;

	if (erased < 0)
		return -1;
	prune->found_over |= over;
	prune->found_erased |= erased > 0;
	return erased || over || early ? listing_array_add(unwanted, &listing, err) : 0;
}

static int finish(struct prune *prune, struct member *member, struct error *err)
{
	bool cuts = prune->kind >= PRUNE_AND_CUT || prune->found_erased;

	if (((cuts || prune->found_over) && redis_trim(&member->link, cuts ? 0 : prune->over_before, err) < 0) ||
	    store_write(db_store(member->db), &prune->done, false, err) < 0)
		return -1;
	prune_free(prune);
	return 0;
}

int prune_step(struct prune *prune, struct member *member, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	AUTO(listing_array_free) struct listing_array unwanted = { 0 };
	uint64_t now = env_now(db_env(member->db));

	if (redis_read_newest(&member->link, &prune->cursor, &page, err) < 0)
		return -1;
	for (size_t i = 0; i < page.count; i++)
		if (consider(prune, page.records[i], now, &unwanted, err) < 0)
			return -1;
	if (redis_offer(&member->link, &unwanted, OFFER_WITHDRAW, NULL, err) < 0)
		return -1;
	return strcmp(prune->cursor.id, "0") == 0 ? finish(prune, member, err) : 0;
}
