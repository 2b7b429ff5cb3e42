#include "blocklist/service/triggers/listings.h"

#include <stdio.h>

#include "base/log.h"
#include "blocklist/service/core/transaction.h"

struct trigger_author trigger_author(const struct trigger_config *trigger)
{
	struct trigger_author author;

	snprintf(author.text, sizeof(author.text), "trigger %s", trigger->name);
	return author;
}

/* A trigger replaces only another's shorter listing, so that a repeat offender can earn a longer one. */
static enum standing standing_after(const struct view *view, const struct trigger_config *trigger,
				    const struct listing *last)
{
	const struct list list = view_find_or_default(view, trigger->add);

	if (!list_enforces(&list, last, env_now(view->env)))
		return STANDING_OPEN;
	if (!last->by_trigger)
		return STANDING_SAID_BY_PERSON;
	return last->expires < listing_made_at(last) + trigger->expires - SECOND / 2 &&
			       !slice_equal(last->author, slice_of(trigger_author(trigger).text))
		       ? STANDING_OPEN
		       : STANDING_LISTED;
}

struct round_search {
	struct trigger_author author;
	uint64_t *round;
};

/* The count goes on through other triggers' listings. Anything else that was said of the entry starts it again. */
static int find_round(void *context, const struct listing *listing, struct error *err)
{
	struct round_search *search = context;

	if (listing->by_trigger && !listing->made_at && !slice_equal(listing->author, slice_of(search->author.text)))
		return 1;
	*search->round = listing->clock;
	return 0;
}

int trigger_standing(const struct view *view, const struct trigger_config *trigger, struct slice entry,
		     uint64_t *round_r, struct error *err)
{
	AUTO(listing_finder_free) struct listing_finder finder = { 0 };
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	struct listing wanted = { slice_of(trigger->add), entry }, last;
	int found = snapshot_take(view->store, &snapshot, err) < 0
			    ? -1
			    : listing_get(&finder, snapshot, &wanted, env_now(view->env), &last, err);

	*round_r = 0;
	if (found <= 0)
		return found < 0 ? -1 : STANDING_OPEN;

	enum standing standing = standing_after(view, trigger, &last);
	struct round_search search = { trigger_author(trigger), round_r };

	if (standing == STANDING_OPEN && listing_versions(view->store, &wanted, find_round, &search, err) < 0)
		return -1;
	return (int)standing;
}

/* The listings that this host's trigger has made within its limit's period, up to as many as that allows. */
struct spending {
	struct trigger_author author;
	const struct frequency *limit;
	uint64_t now, count, oldest;
};

static int count_change(void *context, const struct change_record *change, struct error *err)
{
	struct spending *spending = context;

	if (change->from_fleet || change->time > spending->now)
		return 1;
	if (spending->now - change->time >= spending->limit->period)
		return 0;
	if (slice_equal(change->author, slice_of(spending->author.text))) {
		spending->count++;
		spending->oldest = change->time;
	}
	return spending->count < spending->limit->count;
}

/* The log of changes tells, so that a restart does not lift the limit. */
static int renew_allowance(struct db *db, const struct due_listing *due, struct error *err)
{
	const struct trigger_config *trigger = due->trigger;
	struct spending spending = { trigger_author(trigger), &trigger->limit, env_now(db_env(db)) };

	if (change_log_each(db_store(db), UINT64_MAX, count_change, &spending, err) < 0)
		return -1;
	if ((due->allowance->left = trigger->limit.count - spending.count))
		return 0;

	uint64_t until = spending.oldest + trigger->limit.period;

	due->allowance->stopped_until = env_monotonic(db_env(db)) + until - spending.now;
	log_warning("trigger", "the trigger %s has reached its limit of %s, and lists nothing until %s", trigger->name,
		    trigger->limit.text, format_moment(until).text);
	return 0;
}

static int put_listing(struct transaction *transaction, struct due_listing *due, struct error *err)
{
	const struct view *view = transaction->view;
	const struct list list = view_find_or_default(view, due->trigger->add);
	const struct trigger_author author = trigger_author(due->trigger);
	const struct change_record change =
		transaction_begin(transaction, "add", slice_of(author.text), slice_of(due->reason));
	struct listing last, listing = { .entry = slice_of(due->entry),
					 .expires = change.time + due->trigger->expires,
					 .host_name = change.host,
					 .author = change.author,
					 .reason = change.reason,
					 .by_trigger = true };

	list_fill_listing(&list, &listing);

	int found = listing_batch_last(&transaction->listing_batch, &listing, &last, err);

	if (found < 0 || view_check_trigger(view, due->trigger, err) < 0 ||
	    listing_batch_validate(&transaction->listing_batch, &listing, err) < 0)
		return -1;
	due->made = !found || standing_after(view, due->trigger, &last) == STANDING_OPEN;
	if (!due->made)
		return 0;
	if (transaction_put(transaction, &change, listing, found ? &last : NULL, err) < 0)
		return -1;
	return transaction_end(transaction, NULL, err);
}

struct due_range {
	struct due_listing *first, *end;
};

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	const struct due_range *range = context;

	for (struct due_listing *due = range->first; due < range->end; due++)
		if (put_listing(transaction, due, err) < 0)
			return error_wrap(err, "the trigger %s cannot list %s", due->trigger->name, due->entry);
	return 0;
}

static int commit(struct service *service, struct due_range range, struct error *err)
{
	struct request request = { service, caller_owner("trigger") };

	if (range.first < range.end && transaction_together(&request, plan, &range, err) < 0)
		return -1;
	for (const struct due_listing *due = range.first; due < range.end; due++) {
		due->allowance->listed += due->made;
		if (due->made)
			log_info("trigger", "the trigger %s has listed %s in %s for %s: %s", due->trigger->name,
				 due->entry, due->trigger->add, format_duration(due->trigger->expires).text,
				 due->reason);
	}
	return 0;
}

int trigger_make_listings(struct service *service, struct due_listing *due, size_t count, struct error *err)
{
	struct due_range range = { due, due };

	for (const struct due_listing *end = due + count; due < end; due++) {
		/* The log must have what was allowed so far before it is counted. */
		if (!due->allowance->left && env_monotonic(db_env(service->db)) >= due->allowance->stopped_until) {
			if (commit(service, range, err) < 0 || renew_allowance(service->db, due, err) < 0)
				return -1;
			range.first = range.end;
		}
		if (due->allowance->left) {
			due->allowance->left--;
			*range.end++ = *due;
		} else {
			due->allowance->withheld++;
		}
	}
	return commit(service, range, err);
}
