#include "blocklist/upkeep/upkeep.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/periodic.h"
#include "blocklist/fleet/rows.h"
#include "blocklist/upkeep/purge.h"
#include "blocklist/upkeep/redate.h"

#define PAUSE (250 * MILLISECOND)
#define PAUSE_AFTER_FAILURE (5 * MINUTE)
#define PURGE_CHECK_INTERVAL MINUTE

struct upkeep {
	struct db *db;
	struct periodic *task;
	struct clock_watch clock;
	bool redate_due;
	struct clock_jump wrong;
	uint64_t next_redate, next_purge; /* on the monotonic clock */
};

/* Returns when to try again. */
static uint64_t fail(const struct upkeep *upkeep, const char *what, const struct error *err)
{
	if (err->code != ECANCELED)
		log_warning("upkeep", "cannot %s: %s", what, err->text);
	return env_monotonic(db_env(upkeep->db)) + PAUSE_AFTER_FAILURE;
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
		return fleet_numbers_write(db_store(db), ROW_PURGE, &now, 1, err);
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
	struct upkeep *upkeep = context;
	uint64_t now = env_monotonic(db_env(upkeep->db));
	struct clock_jump wrong;
	enum clock_state state = clock_watch_look(&upkeep->clock, &wrong);
	struct error err;

	if (db_check_writable(upkeep->db, &err) < 0)
		return PAUSE;
	if (state == CLOCK_SET_RIGHT) {
		upkeep->wrong = wrong;
		upkeep->redate_due = true;
	}

	/* With neither an earlier time nor a server to go by, the clock may be behind now, and not ahead then. */
	bool is_right =
		state != CLOCK_BEHIND && (upkeep->wrong.from || clock_watch_report(&upkeep->clock).agrees_with_server);

	/* Passes follow one another until one finds nothing. */
	if (upkeep->redate_due && is_right && now >= upkeep->next_redate) {
		int found = redate_run(upkeep->db, upkeep->wrong, &err);

		upkeep->redate_due = found != 0;
		upkeep->next_redate = found < 0 ? fail(upkeep, "mend the dates of a wrong clock", &err) : 0;
	}
	if (now >= upkeep->next_purge)
		upkeep->next_purge = purge_if_due(upkeep->db, &err) < 0 ? fail(upkeep, "delete what is over", &err)
									: now + PURGE_CHECK_INTERVAL;
	return PAUSE;
}

/* Before the fleet starts, which would empty the outbox of the evidence. */
static void look_first(struct upkeep *upkeep)
{
	enum clock_state state = clock_watch_look(&upkeep->clock, &upkeep->wrong);
	struct store_clock clock;
	struct error ignored;

	store_get_clock(db_store(upkeep->db), &clock);
	if (state == CLOCK_STEADY)
		upkeep->redate_due = clock.gap_to < clock.gap_from || redate_is_needed(upkeep->db, &ignored) > 0;
	else
		upkeep->redate_due = state == CLOCK_SET_RIGHT;
}

int upkeep_start(struct db *db, struct upkeep **upkeep_r, struct error *err)
{
	struct upkeep *upkeep = *upkeep_r = calloc(1, sizeof(*upkeep));

	if (!upkeep)
		return error_no_memory(err);
	upkeep->db = db;
	clock_watch_init(&upkeep->clock, db);
	look_first(upkeep);
	return periodic_start("upkeep", run, upkeep, &upkeep->task, err);
}

void upkeep_stop(struct upkeep **upkeep)
{
	if (!*upkeep)
		return;
	periodic_stop(&(*upkeep)->task);
	clock_watch_save(&(*upkeep)->clock);
	free(*upkeep);
	*upkeep = NULL;
}

struct clock_watch *upkeep_clock(struct upkeep *upkeep)
{
	return &upkeep->clock;
}
