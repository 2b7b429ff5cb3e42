#include "blocklist/fleet/exchange.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"

/* A host that has just joined also reads the fresh changes of so long before, while it was reconnecting. */
#define FRESH_REACH MINUTE

/* The place is marked first, so that whatever is changed or lost while the host catches up shows in the stream. */
static int start_catch_up(struct exchange *exchange, struct error *err)
{
	struct store *store = db_store(exchange->db);
	uint64_t synced[2];

	log_info("fleet", "catching up in full");
	exchange->catch_ups++;
	outbox_rewind(&exchange->outbox);
	if (fleet_numbers_read(store, ROW_SYNCED, synced, COUNT_OF(synced), err) < 0)
		return -1;
	/* The first release kept no such row. */
	if (!synced[1] && !exchange->catch_up.phase && *exchange->place.id) {
		synced[0] = exchange->server;
		synced[1] = place_time(&exchange->place);
		if (fleet_numbers_write(store, ROW_SYNCED, synced, COUNT_OF(synced), err) < 0)
			return -1;
	}
	/* Held listings come again, unless their host has taken them back. */
	if (arrivals_apply(exchange->db, NULL, 0, &(struct place){ "" }, &exchange->counts, err) < 0 ||
	    fleet_rows_delete_all(store, ROW_HELD, err) < 0 || redis_join(&exchange->link, &exchange->place, err) < 0)
		return -1;
	return catch_up_start(&exchange->catch_up, exchange->db, &exchange->link,
			      synced[0] == exchange->server ? synced[1] : 0, err);
}

static int take_fresh(struct exchange *exchange, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	uint64_t reached = place_time(&exchange->place);
	struct arrival_counts counts = { 0 };
	struct place *place = &exchange->fresh_place;

	if (!*place->id || place_time(place) + FRESH_REACH < reached)
		snprintf(place->id, sizeof(place->id), "%" PRIu64 "-0",
			 reached > FRESH_REACH ? (reached - FRESH_REACH) / MILLISECOND : 0);
	if (redis_read_fresh(&exchange->link, place, &page, err) < 0 ||
	    (page.count && arrivals_apply(exchange->db, page.records, page.count, NULL, &counts, err) < 0))
		return -1;
	/* Those that were skipped or held are counted when the long stream brings them. */
	exchange->counts.applied += counts.applied;
	exchange->counts.unenforced += counts.unenforced;
	return 0;
}

/* Applies one page of the stream. Returns an enum redis_news, or -1. */
static int follow(struct exchange *exchange, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	/* Until a catch-up is complete no place is saved, so that one that is cut short starts again. */
	const struct place *to_save = exchange->catch_up.phase ? NULL : &exchange->place;
	int news = redis_read_changes(&exchange->link, &exchange->place, &page, err);

	if ((news == REDIS_SOME || news == REDIS_MORE) &&
	    arrivals_apply(exchange->db, page.records, page.count, to_save, &exchange->counts, err) < 0)
		return -1;
	return news;
}

static int note_synced(struct exchange *exchange, uint64_t time, struct error *err)
{
	if (exchange->catch_up.phase ||
	    (time - exchange->synced_at < HOUR && exchange->published == exchange->published_by_then))
		return 0;
	exchange->synced_at = time;
	exchange->published_by_then = exchange->published;
	return fleet_numbers_write(db_store(exchange->db), ROW_SYNCED, (uint64_t[]){ exchange->server, time }, 2, err);
}

/* Returns 1 if there was nothing to do. */
static int do_long_work(struct exchange *exchange, struct error *err)
{
	struct catch_up *catch_up = &exchange->catch_up;

	/* A sweep comes first, since it may end in a cut, after which the catch-up starts again. */
	if (exchange->sweep.running)
		return sweep_step(&exchange->sweep, exchange->db, &exchange->link, err);
	if (!catch_up_is_running(catch_up))
		return 1;
	if (take_fresh(exchange, err) < 0 ||
	    catch_up_step(catch_up, exchange->db, &exchange->link, &exchange->counts, err) < 0)
		return -1;
	return catch_up->phase ? 0 : arrivals_apply(exchange->db, NULL, 0, &exchange->place, &exchange->counts, err);
}

/* The first release skipped the listings that it could not read, and left a place but no ROW_SYNCED. */
static int was_upgraded(const struct exchange *exchange, struct error *err)
{
	uint64_t synced[2];

	if (exchange->catch_ups || exchange->synced_at)
		return 0;
	return fleet_numbers_read(db_store(exchange->db), ROW_SYNCED, synced, COUNT_OF(synced), err) < 0 ? -1
													 : !synced[1];
}

int exchange_round(struct exchange *exchange, struct error *err)
{
	struct store *store = db_store(exchange->db);
	uint64_t began = env_now(db_env(exchange->db));

	if (!exchange->catch_up.phase && place_read(store, &exchange->place, err) < 0)
		return -1;

	int upgraded = was_upgraded(exchange, err);

	if (upgraded || !*exchange->place.id)
		return upgraded < 0 ? -1 : start_catch_up(exchange, err);
	if (outbox_publish(&exchange->outbox, store, &exchange->link, err) < 0)
		return -1;

	int news = follow(exchange, err);

	if (news < 0)
		return -1;
	if (news == REDIS_PLACE_GONE)
		return start_catch_up(exchange, err);
	if (news == REDIS_MORE)
		return take_fresh(exchange, err);

	int empty = outbox_confirm(&exchange->outbox, store, &exchange->published, err);
	int idle = empty < 0 ? -1 : do_long_work(exchange, err);

	if (idle <= 0 || !empty)
		return idle < 0 ? -1 : 0;
	return note_synced(exchange, began, err) < 0 ? -1 : 1;
}

int exchange_review(struct exchange *exchange, bool intact, const json_t *cards, struct error *err)
{
	if (!intact || catch_up_can_go_on(&exchange->catch_up, exchange->db, cards))
		return start_catch_up(exchange, err) < 0 ? -1 : 1;
	return sweep_start(&exchange->sweep, exchange->db, &exchange->link, err);
}

void exchange_close(struct exchange *exchange)
{
	link_close(&exchange->link);
	outbox_free(&exchange->outbox);
	catch_up_free(&exchange->catch_up);
	sweep_free(&exchange->sweep);
	exchange->fresh_place = (struct place){ "" };
	exchange->synced_at = 0;
}
