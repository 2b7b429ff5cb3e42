#include "blocklist/fleet/prune.h"

#include "blocklist/fleet/card.h"
#include "blocklist/state/retention.h"

void prune_free(struct prune *prune)
{
	batch_free(&prune->done);
	erasures_free(&prune->erasures);
	json_decref(prune->drops);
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

int prune_start(struct prune *prune, struct member *member, const json_t *cards, struct error *err)
{
	struct purge_record purge;

	if (prune->running)
		return 1;
	if (bookkeeping_each(db_store(member->db), ROW_PRUNE, take_request, prune, err) < 0)
		return -1;

	AUTO(json_decrefp) json_t *before = prune->drops;

	prune->drops = cards_common_drops(cards);
	if (!prune->done.count && (!json_object_size(prune->drops) || json_equal(prune->drops, before)))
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
		    struct listing_array *reworded, struct error *err)
{
	AUTO(buf_free) struct buf redaction = { 0 };
	struct listing listing;

	if (listing_decode(record, &listing, err) < 0)
		return 0;

	int erased = erasures_cover(&prune->erasures, &listing, err);
	int redacted = erased ? 0 : erasures_redact(&prune->erasures, &listing, &redaction, err);
	bool over = listing_is_over(&listing, prune->over_before);
	bool dropped = listing.clock <= (uint64_t)json_integer_value(
						json_object_getn(prune->drops, listing.list.data, listing.list.len));
	bool early = prune->kind >= PRUNE_RETRACT && listing.clock > now + CLOCK_TOLERANCE;

	if (erased < 0 || redacted < 0)
		return -1;
	prune->found_over |= over;
	prune->must_cut |= erased || redacted || dropped;
	if (erased || over || early || dropped)
		return listing_array_add(unwanted, &listing, err);
	return redacted ? listing_array_add(reworded, &listing, err) : 0;
}

static int finish(struct prune *prune, struct member *member, struct error *err)
{
	bool cuts = prune->kind >= PRUNE_AND_CUT || prune->must_cut;

	if (((cuts || prune->found_over) && redis_trim(&member->link, cuts ? 0 : prune->over_before, err) < 0) ||
	    store_write(db_store(member->db), &prune->done, false, err) < 0)
		return -1;

	json_t *drops = json_incref(prune->drops);

	prune_free(prune);
	prune->drops = drops;
	return 0;
}

int prune_step(struct prune *prune, struct member *member, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	AUTO(listing_array_free) struct listing_array unwanted = { 0 }, reworded = { 0 };
	uint64_t now = env_now(db_env(member->db));

	if (redis_read_newest(&member->link, &prune->cursor, &page, err) < 0)
		return -1;
	for (size_t i = 0; i < page.count; i++)
		if (consider(prune, page.records[i], now, &unwanted, &reworded, err) < 0)
			return -1;
	if (redis_offer(&member->link, &unwanted, OFFER_WITHDRAW, NULL, err) < 0 ||
	    redis_offer(&member->link, &reworded, OFFER_REWORD, NULL, err) < 0)
		return -1;
	return strcmp(prune->cursor.id, "0") == 0 ? finish(prune, member, err) : 0;
}
