#include "blocklist/fleet/sharing.h"

#include "blocklist/state/shared.h"

struct offering {
	struct member *member;
	json_t *records;
	bool unsent;
};

static int flush(struct offering *offering, enum offer offer, struct error *err)
{
	int result = redis_offer_shared(&offering->member->link, offering->records, offer, err);

	json_array_clear(offering->records);
	return result;
}

static int gather(void *context, json_t *record, struct error *err)
{
	struct offering *offering = context;

	if (shared_is_over(record, env_now(db_env(offering->member->db))))
		return 1;
	if (json_push(offering->records, json_incref(record), err) < 0 ||
	    (json_array_size(offering->records) == REDIS_BATCH && flush(offering, OFFER_IF_NEWER, err) < 0))
		return -1;
	return offering->unsent;
}

/* If the server loses what it was sent, a catch-up follows, and with it an exchange. */
static int offer_rows(struct member *member, enum bookkeeping_row row, struct error *err)
{
	AUTO(json_decrefp) json_t *records = json_array();
	AUTO(batch_free) struct batch done = { .use_reserve = true };
	struct offering offering = { member, records, row == ROW_UNSENT };

	if (shared_each(db_store(member->db), row, "", gather, &offering, &done, err) < 0 ||
	    flush(&offering, OFFER_IF_NEWER, err) < 0)
		return -1;
	return done.count ? store_write(db_store(member->db), &done, false, err) : 0;
}

int sharing_send(struct member *member, struct error *err)
{
	return offer_rows(member, ROW_UNSENT, err);
}

static int withdraw_what_is_over(struct member *member, const struct redis_page *page, struct error *err)
{
	AUTO(json_decrefp) json_t *records = json_array();

	for (size_t i = 0; i < page->count; i++) {
		AUTO(json_decrefp) json_t *record = NULL;

		if (shared_decode(page->records[i], &record, err) == 0 &&
		    shared_is_over(record, env_now(db_env(member->db))) &&
		    json_push(records, json_incref(record), err) < 0)
			return -1;
	}
	return redis_offer_shared(&member->link, records, OFFER_WITHDRAW, err);
}

int sharing_exchange(struct member *member, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	struct place cursor = { "0" };

	if (member->receiver.prepare(member->db, err) < 0)
		return -1;
	do {
		if (redis_read_shared(&member->link, &cursor, &page, err) < 0 ||
		    (page.count && member_receive(member, &page, NULL, err) < 0) ||
		    withdraw_what_is_over(member, &page, err) < 0)
			return -1;
	} while (strcmp(cursor.id, "0") != 0);
	return offer_rows(member, ROW_SHARED, err);
}
