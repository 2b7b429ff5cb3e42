#include "blocklist/service/clock/timekeeper.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/periodic.h"
#include "blocklist/service/clock/purge.h"
#include "blocklist/service/clock/redate.h"
#include "blocklist/state/outbox.h"

#define PAUSE (250 * MILLISECOND)
#define PAUSE_AFTER_FAILURE (5 * MINUTE)
#define PURGE_CHECK_INTERVAL MINUTE

struct timekeeper {
	struct db *db;
	struct periodic *task;
	struct clock_history clock;
	bool redate_due;
	struct clock_jump wrong;
	uint64_t next_redate, next_purge; /* on the monotonic clock */
};

/* Returns when to try again. */
static uint64_t fail(const struct timekeeper *timekeeper, const char *what, const struct error *err)
{
	if (err->code != ECANCELED)
		log_warning("timekeeper", "cannot %s: %s", what, err->text);
	return env_monotonic(db_env(timekeeper->db)) + PAUSE_AFTER_FAILURE;
}

static int purge_if_due(struct db *db, struct error *err)
{
	uint64_t now = env_now(db_env(db)), deleted;
	struct purge_record last;
	struct store_clock clock;

	store_get_clock(db_store(db), &clock);
	if (clock.holding || db_is_blank(db))
		return 0;
	if (purge_record_read(db, &last, err) < 0)
		return -1;
	/* The first waits a day too, so that a start reads no listings. */
	if (!last.ran_at)
		return purge_record_write(db, &(struct purge_record){ now }, err);
	if (now - last.ran_at < DAY)
		return 0;
	if (purge_run(db, now, &deleted, err) < 0)
		return -1;
	if (!deleted)
		return 0;
	log_info("purge", "deleted %s listings that had long been expired or forgotten", format_count(deleted).text);
	return store_compact(db_store(db), FAMILY_LISTINGS, err);
}

static uint64_t run(void *context)
{
	struct timekeeper *timekeeper = context;
	uint64_t now = env_monotonic(db_env(timekeeper->db));
	struct clock_jump wrong;
	enum clock_state state = clock_history_look(&timekeeper->clock, &wrong);
	struct error err;

	if (db_check_writable(timekeeper->db, &err) < 0)
		return PAUSE;
	if (state == CLOCK_SET_RIGHT) {
		timekeeper->wrong = wrong;
		timekeeper->redate_due = true;
	}

	/* With neither an earlier time nor a server to go by, the clock may be behind now, and not ahead then. */
	bool is_right = state != CLOCK_BEHIND &&
			(timekeeper->wrong.from || clock_history_report(&timekeeper->clock).agrees_with_server);

	/* Passes follow one another until one finds nothing. */
	if (timekeeper->redate_due && is_right && now >= timekeeper->next_redate) {
		int found = redate_run(timekeeper->db, timekeeper->wrong, &err);

		timekeeper->redate_due = found != 0;
		timekeeper->next_redate = found < 0 ? fail(timekeeper, "mend the dates of a wrong clock", &err) : 0;
	}
	if (now >= timekeeper->next_purge)
		timekeeper->next_purge = purge_if_due(timekeeper->db, &err) < 0
						 ? fail(timekeeper, "delete what is over", &err)
						 : now + PURGE_CHECK_INTERVAL;
	return PAUSE;
}

/* Before the fleet starts, which would empty the outbox of the evidence. */
static void look_first(struct timekeeper *timekeeper)
{
	enum clock_state state = clock_history_look(&timekeeper->clock, &timekeeper->wrong);
	struct store_clock clock;
	struct error ignored;

	store_get_clock(db_store(timekeeper->db), &clock);
	if (state == CLOCK_STEADY)
		timekeeper->redate_due =
			clock.gap_to < clock.gap_from || redate_is_needed(timekeeper->db, &ignored) > 0;
	else
		timekeeper->redate_due = state == CLOCK_SET_RIGHT;
}

int timekeeper_start(struct db *db, struct timekeeper **timekeeper_r, struct error *err)
{
	struct timekeeper *timekeeper = *timekeeper_r = calloc(1, sizeof(*timekeeper));

	if (!timekeeper)
		return error_no_memory(err);
	timekeeper->db = db;
	clock_history_init(&timekeeper->clock, db);
	look_first(timekeeper);
	return periodic_start("timekeeper", run, timekeeper, &timekeeper->task, err);
}

void timekeeper_stop(struct timekeeper **timekeeper)
{
	if (!*timekeeper)
		return;
	periodic_stop(&(*timekeeper)->task);
	clock_history_save(&(*timekeeper)->clock);
	free(*timekeeper);
	*timekeeper = NULL;
}

struct clock_history *timekeeper_clock(struct timekeeper *timekeeper)
{
	return &timekeeper->clock;
}
