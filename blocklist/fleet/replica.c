#include "blocklist/fleet/replica.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "blocklist/fleet/sharing.h"

/* A host that has just joined also reads the fresh changes of so long before, while it was reconnecting. */
#define FRESH_REACH MINUTE

/* The place is marked first, so that whatever is changed or lost while the host catches up shows in the stream. */
static int start_catch_up(struct replica *replica, struct error *err)
{
	struct store *store = db_store(replica->member.db);
	uint64_t synced[2];

	log_info("fleet", "catching up in full");
	replica->catch_ups++;
	replica->exchanged = false;
	publisher_rewind(&replica->publisher);
	if (bookkeeping_read(store, ROW_SYNCED, synced, COUNT_OF(synced), err) < 0)
		return -1;
	/* The first release kept no such row. */
	if (!synced[1] && !replica->catch_up.phase && *replica->place.id) {
		synced[0] = replica->server;
		synced[1] = place_time(&replica->place);
		if (bookkeeping_write(store, ROW_SYNCED, synced, COUNT_OF(synced), err) < 0)
			return -1;
	}
	/* Held listings come again, unless their host has taken them back. */
	if (member_receive(&replica->member, &(struct redis_page){ 0 }, &(struct place){ "" }, err) < 0 ||
	    bookkeeping_delete_all(store, ROW_HELD, err) < 0 ||
	    redis_join(&replica->member.link, &replica->place, err) < 0)
		return -1;
	return catch_up_start(&replica->catch_up, &replica->member, synced[0] == replica->server ? synced[1] : 0, err);
}

static int take_fresh(struct replica *replica, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	uint64_t reached = place_time(&replica->place);
	struct arrival_counts counts = { 0 };
	struct place *place = &replica->fresh_place;

	if (!*place->id || place_time(place) + FRESH_REACH < reached)
		snprintf(place->id, sizeof(place->id), "%" PRIu64 "-0",
			 reached > FRESH_REACH ? (reached - FRESH_REACH) / MILLISECOND : 0);
	if (redis_read_fresh(&replica->member.link, place, &page, err) < 0 ||
	    (page.count &&
	     replica->member.receiver.records(replica->member.db, page.records, page.count, NULL, &counts, err) < 0))
		return -1;
	/* Those that were skipped or held are counted when the long stream brings them. */
	replica->member.counts.applied += counts.applied;
	replica->member.counts.unenforced += counts.unenforced;
	return 0;
}

/* Applies one page of the stream. Returns an enum redis_news, or -1. */
static int follow(struct replica *replica, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	/* Until a catch-up is complete no place is saved, so that one that is cut short starts again. */
	const struct place *to_save = replica->catch_up.phase ? NULL : &replica->place;
	int news = redis_read_changes(&replica->member.link, &replica->place, &page, err);

	if ((news == REDIS_SOME || news == REDIS_MORE) && member_receive(&replica->member, &page, to_save, err) < 0)
		return -1;
	return news;
}

static int note_synced(struct replica *replica, uint64_t time, struct error *err)
{
	if (replica->catch_up.phase ||
	    (time - replica->synced_at < HOUR && replica->published == replica->published_by_then))
		return 0;
	replica->synced_at = time;
	replica->published_by_then = replica->published;
	return bookkeeping_write(db_store(replica->member.db), ROW_SYNCED,
				 (uint64_t[]){ replica->server, time, LISTING_FORMAT }, 3, err);
}

/* Returns 1 if there was nothing to do. */
static int do_long_work(struct replica *replica, struct error *err)
{
	struct catch_up *catch_up = &replica->catch_up;

	/* A prune comes first, since it may end in a cut, after which the catch-up starts again. */
	if (replica->prune.running)
		return prune_step(&replica->prune, &replica->member, err);
	if (!catch_up_is_running(catch_up))
		return 1;
	if (take_fresh(replica, err) < 0 || catch_up_step(catch_up, &replica->member, err) < 0)
		return -1;
	return catch_up->phase ? 0 : member_receive(&replica->member, &(struct redis_page){ 0 }, &replica->place, err);
}

/* An earlier release has skipped the listings that it could not read. */
static int was_upgraded(const struct replica *replica, struct error *err)
{
	uint64_t synced[3];

	if (replica->catch_ups || replica->synced_at)
		return 0;
	if (bookkeeping_read(db_store(replica->member.db), ROW_SYNCED, synced, COUNT_OF(synced), err) < 0)
		return -1;
	return synced[2] < LISTING_FORMAT;
}

int replica_round(struct replica *replica, struct error *err)
{
	struct store *store = db_store(replica->member.db);
	uint64_t began = env_now(db_env(replica->member.db));

	if (!replica->catch_up.phase && place_read(store, &replica->place, err) < 0)
		return -1;

	int upgraded = was_upgraded(replica, err);

	if (upgraded || !*replica->place.id)
		return upgraded < 0 ? -1 : start_catch_up(replica, err);
	/* Before any listing, so that those of a list that was dropped or paused never act on mail. */
	if ((replica->exchanged ? sharing_send : sharing_exchange)(&replica->member, err) < 0 ||
	    publisher_send(&replica->publisher, store, &replica->member.link, err) < 0)
		return -1;
	replica->exchanged = true;

	int news = follow(replica, err);

	if (news < 0)
		return -1;
	if (news == REDIS_PLACE_GONE)
		return start_catch_up(replica, err);
	if (news == REDIS_MORE)
		return take_fresh(replica, err);

	int empty = publisher_confirm(&replica->publisher, store, &replica->published, err);
	int idle = empty < 0 ? -1 : do_long_work(replica, err);

	if (idle <= 0 || !empty)
		return idle < 0 ? -1 : 0;
	return note_synced(replica, began, err) < 0 ? -1 : 1;
}

int replica_review(struct replica *replica, int intact, const json_t *cards, const json_t *known, struct error *err)
{
	if (!(intact & REDIS_HAS_NEWEST) || catch_up_can_go_on(&replica->catch_up, &replica->member, cards))
		return start_catch_up(replica, err) < 0 ? -1 : 1;

	bool was_pruning = replica->prune.running;
	int pruning = prune_start(&replica->prune, &replica->member, known, err);

	/* An exchange also prunes the shared records. */
	replica->exchanged &= (intact & REDIS_HAS_SHARED) && pruning == was_pruning;
	return pruning;
}

void replica_close(struct replica *replica)
{
	link_close(&replica->member.link);
	publisher_free(&replica->publisher);
	catch_up_free(&replica->catch_up);
	prune_free(&replica->prune);
	replica->fresh_place = (struct place){ "" };
	replica->synced_at = 0;
	replica->exchanged = false;
}
