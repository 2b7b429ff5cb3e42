#include "blocklist/timekeeper/clock_watch.h"

#include "base/log.h"
#include "blocklist/fleet/rows.h"

/* Under the tolerance, so that a crash and a restart make no gap. */
#define SAVE_INTERVAL (2 * MINUTE)

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

void clock_watch_init(struct clock_watch *watch, struct db *db)
{
	uint64_t saved[3] = { 0 };
	struct store_clock store;
	struct error err;

	if (fleet_numbers_read(db_store(db), ROW_CLOCK, saved, COUNT_OF(saved), &err) < 0)
		log_warning("clock", "cannot read when the daemon last ran: %s", err.text);
	store_get_clock(db_store(db), &store);
	*watch = (struct clock_watch){ db, PTHREAD_MUTEX_INITIALIZER, saved[0], { saved[1], saved[2] } };
	/* A command may have used the store since, under any clock. That is told, but nothing is concluded from it. */
	watch->wall = store.gaps ? store.gap_from : saved[0] > store.last_use ? saved[0] : store.last_use;
}

void clock_watch_save(struct clock_watch *watch)
{
	struct error ignored;

	/* A backup can be restored into a store that was never written to. */
	if (db_is_blank(watch->db))
		return;
	pthread_mutex_lock(&watch->mutex);
	const uint64_t numbers[] = { watch->latest, watch->gap.from, watch->gap.to };

	watch->saved_at = watch->monotonic;
	pthread_mutex_unlock(&watch->mutex);
	fleet_numbers_write(db_store(watch->db), ROW_CLOCK, numbers, COUNT_OF(numbers), &ignored);
}

/* A restart soon after a jump must not hide it. */
static void note_gap(struct clock_watch *watch, uint64_t from, uint64_t to)
{
	if (from > watch->gap.to + DAY || to - from > watch->gap.to - watch->gap.from + CLOCK_TOLERANCE)
		watch->gap = (struct clock_jump){ from, to };
}

static void tell_jump(struct clock_watch *watch, uint64_t from, uint64_t to, bool while_down)
{
	uint64_t size = distance(from, to);

	if (while_down && to > from && size <= DAY)
		return;
	watch->report.jump = (struct clock_jump){ from, to };
	watch->report.while_down = while_down;
	watch->jumped_at = watch->monotonic;
	log_warning("clock", "the clock %s %s by %s, from %s to %s%s", while_down ? "has moved" : "jumped",
		    to > from ? "ahead" : "back", format_duration(size).text, format_moment(from).text,
		    format_moment(to).text,
		    size <= DAY  ? ""
		    : while_down ? ", since the store was last used; nothing is deleted for its age for an hour"
				 : "; nothing is deleted for its age for an hour");
}

static enum clock_state judge(struct clock_watch *watch, uint64_t now, struct clock_jump *wrong_r)
{
	*wrong_r = (struct clock_jump){ watch->latest };
	if (now + CLOCK_TOLERANCE >= watch->latest) {
		if (watch->latest && now > watch->latest + CLOCK_TOLERANCE)
			note_gap(watch, watch->latest, now);
		watch->latest = now > watch->latest ? now : watch->latest;
		return CLOCK_STEADY;
	}
	if (now + CLOCK_TOLERANCE < watch->gap.from || now >= watch->gap.to)
		return CLOCK_BEHIND;
	*wrong_r = watch->gap;
	watch->gap = (struct clock_jump){ 0 };
	watch->latest = now;
	return CLOCK_SET_RIGHT;
}

enum clock_state clock_watch_look(struct clock_watch *watch, struct clock_jump *wrong_r)
{
	uint64_t monotonic = env_monotonic(db_env(watch->db)), now = env_now(db_env(watch->db));

	pthread_mutex_lock(&watch->mutex);
	bool first = !watch->monotonic;
	uint64_t expected = watch->wall + (first ? 0 : monotonic - watch->monotonic);
	bool jumped = watch->wall && distance(now, expected) > CLOCK_TOLERANCE;

	watch->wall = now;
	watch->monotonic = monotonic;
	if (jumped)
		tell_jump(watch, expected, now, first);

	enum clock_state state = judge(watch, now, wrong_r);
	bool due =
		jumped || state == CLOCK_SET_RIGHT || !watch->saved_at || monotonic - watch->saved_at > SAVE_INTERVAL;

	pthread_mutex_unlock(&watch->mutex);
	if (due)
		clock_watch_save(watch);
	return state;
}

void clock_watch_compare(struct clock_watch *watch, uint64_t own, uint64_t theirs)
{
	bool differ = distance(own, theirs) > CLOCK_TOLERANCE;

	pthread_mutex_lock(&watch->mutex);
	if (differ && !watch->report.ahead_of_server) {
		log_warning("clock", "the clock is %s %s that of the fleet's server; check both",
			    format_duration(distance(own, theirs)).text, own > theirs ? "ahead of" : "behind");
		if (own > theirs)
			note_gap(watch, theirs, own);
		watch->saved_at = 0;
	}
	watch->report.ahead_of_server = differ ? (int64_t)(own - theirs) : 0;
	watch->report.agrees_with_server = !differ;
	pthread_mutex_unlock(&watch->mutex);
}

struct clock_report clock_watch_report(struct clock_watch *watch)
{
	pthread_mutex_lock(&watch->mutex);
	struct clock_report report = watch->report;

	if (watch->monotonic - watch->jumped_at > (report.while_down ? HOUR : DAY))
		report.jump = (struct clock_jump){ 0 };
	pthread_mutex_unlock(&watch->mutex);
	return report;
}
