#include "blocklist/state/retention.h"

#include "base/number.h"
#include "blocklist/state/bookkeeping.h"

int purge_record_read(struct db *db, struct purge_record *record_r, struct error *err)
{
	uint64_t latest = less_or_zero(env_now(db_env(db)), PURGE_AGE_MIN), numbers[3];

	if (bookkeeping_read(db_store(db), ROW_PURGE, numbers, COUNT_OF(numbers), err) < 0)
		return -1;
	*record_r = (struct purge_record){ numbers[0], smaller(numbers[1], latest), smaller(numbers[2], latest) };
	return 0;
}

int purge_record_write(struct db *db, const struct purge_record *record, struct error *err)
{
	const uint64_t numbers[] = { record->ran_at, record->horizon, record->before };

	return bookkeeping_write(db_store(db), ROW_PURGE, numbers, COUNT_OF(numbers), err);
}

bool listing_is_over(const struct listing *listing, uint64_t before)
{
	struct listing then = *listing;

	listing_uncover(&then, before);
	return then.clock < before && !listing_in_force(&then, before);
}
