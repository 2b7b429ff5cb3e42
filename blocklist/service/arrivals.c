#include "blocklist/service/arrivals.h"

#include "base/log.h"
#include "blocklist/service/clock/purge.h"
#include "blocklist/service/shared_arrivals.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/erasures.h"
#include "blocklist/state/lists/listing_batch.h"
#include "blocklist/state/shared.h"
#include "blocklist/state/token.h"

/* For each batch; a flood is counted, not logged. */
#define MOST_WARNINGS 3

struct arrival {
	struct listing_batch listing_batch;
	struct change_log log;
	struct arrival_counts counts;
	uint64_t latest; /* the greatest clock that is not too far ahead */
	struct purge_record purge;
	struct erasures erasures;
	bool shared; /* such a record was news */
};

static int hold(struct arrival *arrival, const struct listing *listing, struct error *err)
{
	if (arrival->counts.held++ < MOST_WARNINGS)
		log_warning("fleet", "holding a change to %.*s from %.*s, which is dated %s; check both hosts' clocks",
			    SLICE_ARGS(listing->list), SLICE_ARGS(listing->host_name),
			    format_moment(listing->clock).text);
	return queued_listing_put(&arrival->listing_batch.batch, ROW_HELD, listing, err);
}

/* No trigger replaces what a person has said, so this one's host had not heard of it. It is said again, for all. */
static int overrule_trigger(struct arrival *arrival, const struct listing *made, struct listing said, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	said.made_at = listing_made_at(&said);
	said.clock = made->clock + 1;
	said.host = store_id(arrival->listing_batch.view->store);
	arrival->counts.applied++;
	/* Its texts last only until the batch is next asked. */
	listing_encode(&bytes, &said);
	if (buf_check(&bytes, err) < 0 || listing_decode(buf_slice(&bytes), &said, err) < 0 ||
	    queued_listing_put(&arrival->listing_batch.batch, ROW_OUTBOX, &said, err) < 0)
		return -1;
	return listing_batch_put(&arrival->listing_batch, &said, err);
}

static int apply(struct arrival *arrival, const struct listing *listing, struct error *err)
{
	AUTO(buf_free) struct buf misfit = { 0 };
	char name[LIST_NAME_MAX + 1];
	struct listing last;

	slice_copy(listing->list, name, sizeof(name));

	const struct catalog_record *record = catalog_find(&arrival->listing_batch.catalog, name);
	const struct list list = view_find_or_default(arrival->listing_batch.view, name);

	if (record && listing->clock <= record->dropped_at)
		return 0;

	int erased = erasures_cover(&arrival->erasures, listing, err);

	if (erased)
		return erased < 0 ? -1 : 0;

	int found = listing_batch_last(&arrival->listing_batch, listing, &last, err);

	/* What cannot be read is most likely older. If it was not, the catch-up after a repair puts that right. */
	if (found < 0 && err->code == EBADMSG)
		found = 0;
	if (found < 0 ||
	    (found ? !listing_supersedes(listing, &last) : listing_is_over(listing, arrival->purge.before)))
		return found < 0 ? -1 : 0;
	if (listing->clock > arrival->latest)
		return hold(arrival, listing, err);
	if (found && listing->by_trigger && !listing->made_at && !last.by_trigger && !last.from_fleet &&
	    list_enforces(&list, &last, listing->clock))
		return overrule_trigger(arrival, listing, last, err);
	arrival->counts.applied++;
	if (!list_suits(&list, listing) && arrival->counts.unenforced++ < MOST_WARNINGS)
		log_warning("fleet", "keeping a change to the list %s without enforcing it: %s", name,
			    list_misfit(&list, listing, &misfit));

	bool repeats = found && listing->made_at == listing_made_at(&last) && listing->verb == last.verb;

	if (!repeats &&
	    change_log_arrival(&arrival->log, &arrival->listing_batch, listing, found ? &last : NULL, err) < 0)
		return -1;
	return listing_batch_put(&arrival->listing_batch, listing, err);
}

static int take_record(struct arrival *arrival, struct slice record, struct error *err)
{
	AUTO(buf_free) struct buf redaction = { 0 };
	struct listing listing;

	if (shared_is_record(record)) {
		int news =
			shared_arrivals_take(arrival->listing_batch.view, &arrival->listing_batch.batch, record, err);

		arrival->shared |= news > 0;
		if (news >= 0 || err->code != EINVAL)
			return news < 0 ? -1 : 0;
	} else if (listing_decode(record, &listing, err) == 0 &&
		   listing_batch_validate(&arrival->listing_batch, &listing, err) == 0) {
		listing.from_fleet = true;
		return erasures_redact(&arrival->erasures, &listing, &redaction, err) < 0
			       ? -1
			       : apply(arrival, &listing, err);
	}
	if (err->code == ENOMEM)
		return -1;
	if (arrival->counts.skipped++ < MOST_WARNINGS)
		log_warning("fleet", "skipping a record from the server: %s", err->text);
	return 0;
}

static int begin(struct db *db, struct arrival *arrival, struct view **view_r, struct error *err)
{
	*view_r = db_begin_change(db);
	*arrival = (struct arrival){ .latest = env_now(db_env(db)) + CLOCK_TOLERANCE };
	if (listing_batch_begin_with_catalog(&arrival->listing_batch, *view_r, err) < 0 ||
	    purge_record_read(db, &arrival->purge, err) < 0)
		return -1;
	return erasures_read(db, &arrival->erasures, err);
}

static int end(struct db *db, struct arrival *arrival, struct view **view, int result, struct arrival_counts *counts,
	       struct error *err)
{
	if (result == 0)
		result = change_log_end(&arrival->log, &arrival->listing_batch, NULL, err);
	/* A place that is lost with the power only makes the host read some changes again. */
	if (result == 0)
		result = listing_batch_write(&arrival->listing_batch, arrival->counts.applied > 0, err);
	listing_batch_free(&arrival->listing_batch);
	change_log_free(&arrival->log);
	erasures_free(&arrival->erasures);
	if (result == 0) {
		counts->applied += arrival->counts.applied;
		counts->unenforced += arrival->counts.unenforced;
		counts->skipped += arrival->counts.skipped;
		counts->held += arrival->counts.held;
	}
	return db_end_change(db, view, result, err);
}

int arrivals_apply(struct db *db, const struct slice *records, size_t count, const struct place *place,
		   struct arrival_counts *counts, struct error *err)
{
	struct arrival arrival;
	struct view *view;
	int result = begin(db, &arrival, &view, err);

	for (size_t i = 0; result == 0 && i < count; i++)
		result = take_record(&arrival, records[i], err);
	/* Once a reload has taken the host out of the fleet, a place that it gave up must not come back. */
	if (place && view->config->fleet_url)
		place_put(&arrival.listing_batch.batch, view->store, place);
	if (end(db, &arrival, &view, result, counts, err) < 0)
		return -1;
	return arrival.shared ? shared_arrivals_carry_out(db, err) : 0;
}

int arrivals_prepare(struct db *db, struct error *err)
{
	AUTO(batch_free) struct batch batch = { .use_reserve = true };
	struct view *view = db_begin_change(db);
	int result = tokens_match_records(view->store, &batch, err) < 0 ? -1
		     : batch.count                                      ? store_write(view->store, &batch, true, err)
									: 0;

	db_end_quietly(db, &view);
	/* Damage to the tokens must not keep the host from following. */
	if (result < 0)
		log_error("fleet", "cannot share this host's tokens: %s", err->text);
	return shared_arrivals_carry_out(db, err);
}

static int release(void *context, const struct listing *listing, struct error *err)
{
	struct arrival *arrival = context;

	if (listing->clock > arrival->latest)
		return 0;
	return apply(arrival, listing, err) < 0 ||
			       queued_listing_delete(&arrival->listing_batch.batch, ROW_HELD, listing, err) < 0
		       ? -1
		       : 1;
}

static int note_first_clock(void *clock, const struct listing *listing, struct error *err)
{
	*(uint64_t *)clock = listing->clock;
	return 0;
}

int arrivals_release(struct db *db, struct arrival_counts *counts, struct error *err)
{
	uint64_t first = UINT64_MAX;
	struct arrival arrival;
	struct view *view;

	if (shared_arrivals_carry_out(db, err) < 0 ||
	    queued_listings_each(db_store(db), ROW_HELD, note_first_clock, &first, err) < 0)
		return -1;
	if (first > env_now(db_env(db)) + CLOCK_TOLERANCE)
		return 0;

	int result = begin(db, &arrival, &view, err) < 0
			     ? -1
			     : queued_listings_each(view->store, ROW_HELD, release, &arrival, err);

	return end(db, &arrival, &view, result, counts, err);
}
