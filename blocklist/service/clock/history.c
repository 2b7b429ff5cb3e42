#include "blocklist/service/clock/history.h"

#include "base/log.h"
#include "blocklist/state/outbox.h"

/* Under the tolerance, so that a crash and a restart make no gap. */
#define SAVE_INTERVAL (2 * MINUTE)

void clock_history_init(struct clock_history *history, struct db *db)
{
	uint64_t saved[3] = { 0 };
	struct store_clock store;
	struct error err;

	if (bookkeeping_read(db_store(db), ROW_CLOCK, saved, COUNT_OF(saved), &err) < 0)
		log_warning("clock", "cannot read when the daemon last ran: %s", err.text);
	store_get_clock(db_store(db), &store);
	*history = (struct clock_history){ db, PTHREAD_MUTEX_INITIALIZER, saved[0], { saved[1], saved[2] } };
	/* A command may have used the store since, under any clock. That is told, but nothing is concluded from it. */
	history->last_use = store.gaps ? store.gap_from : larger(saved[0], store.last_use);
}

void clock_history_save(struct clock_history *history)
{
	struct error ignored;

	/* A backup can be restored into a store that was never written to. */
	if (db_is_blank(history->db))
		return;
	pthread_mutex_lock(&history->mutex);
	const uint64_t numbers[] = { history->latest, history->gap.from, history->gap.to };

	history->saved_at = history->monotonic;
	pthread_mutex_unlock(&history->mutex);
	bookkeeping_write(db_store(history->db), ROW_CLOCK, numbers, COUNT_OF(numbers), &ignored);
}

/* A restart soon after a jump must not hide it. */
static void note_gap(struct clock_history *history, uint64_t from, uint64_t to)
{
	if (from > history->gap.to + DAY || to - from > history->gap.to - history->gap.from + CLOCK_TOLERANCE)
		history->gap = (struct clock_jump){ from, to };
}

static void tell_jump(struct clock_history *history, uint64_t from, uint64_t to, bool while_down)
{
	uint64_t size = distance(from, to);

	if (while_down && to > from && size <= DAY)
		return;
	history->report.jump = (struct clock_jump){ from, to };
	history->report.while_down = while_down;
	history->jumped_at = history->monotonic;
	log_warning("clock", "the clock %s %s by %s, from %s to %s%s", while_down ? "has moved" : "jumped",
		    to > from ? "ahead" : "back", format_duration(size).text, format_moment(from).text,
		    format_moment(to).text,
		    size <= DAY  ? ""
		    : while_down ? ", since the store was last used; nothing is deleted for its age for an hour"
				 : "; nothing is deleted for its age for an hour");
}

static enum clock_state judge(struct clock_history *history, uint64_t now, struct clock_jump *wrong_r)
{
	*wrong_r = (struct clock_jump){ history->latest };
	if (now + CLOCK_TOLERANCE >= history->latest) {
		if (history->latest && now > history->latest + CLOCK_TOLERANCE)
			note_gap(history, history->latest, now);
		history->latest = now > history->latest ? now : history->latest;
		return CLOCK_STEADY;
	}
	if (now + CLOCK_TOLERANCE < history->gap.from || now >= history->gap.to)
		return CLOCK_BEHIND;
	*wrong_r = history->gap;
	history->gap = (struct clock_jump){ 0 };
	history->latest = now;
	return CLOCK_SET_RIGHT;
}

enum clock_state clock_history_look(struct clock_history *history, struct clock_jump *wrong_r)
{
	struct store_clock clock;

	store_get_clock(db_store(history->db), &clock);

	uint64_t monotonic = env_monotonic(db_env(history->db)), now = clock.now;

	pthread_mutex_lock(&history->mutex);
	bool first = !history->monotonic;
	struct clock_jump jump = first ? (struct clock_jump){ history->last_use, now } : clock.jump;
	bool jumped = first ? jump.from && distance(jump.from, now) > CLOCK_TOLERANCE : clock.jumps != history->jumps;

	history->jumps = clock.jumps;
	history->monotonic = monotonic;
	if (jumped)
		tell_jump(history, jump.from, jump.to, first);

	enum clock_state state = judge(history, now, wrong_r);
	bool due = jumped || state == CLOCK_SET_RIGHT || !history->saved_at ||
		   monotonic - history->saved_at > SAVE_INTERVAL;

	pthread_mutex_unlock(&history->mutex);
	if (due)
		clock_history_save(history);
	return state;
}

void clock_history_compare(struct clock_history *history, uint64_t own, uint64_t theirs)
{
	bool differ = distance(own, theirs) > CLOCK_TOLERANCE;

	pthread_mutex_lock(&history->mutex);
	if (differ && !history->report.ahead_of_server) {
		log_warning("clock", "the clock is %s %s that of the fleet's server; check both",
			    format_duration(distance(own, theirs)).text, own > theirs ? "ahead of" : "behind");
		if (own > theirs)
			note_gap(history, theirs, own);
		history->saved_at = 0;
	}
	history->report.ahead_of_server = differ ? (int64_t)(own - theirs) : 0;
	history->report.agrees_with_server = !differ;
	pthread_mutex_unlock(&history->mutex);
}

struct clock_report clock_history_report(struct clock_history *history)
{
	pthread_mutex_lock(&history->mutex);
	struct clock_report report = history->report;

	if (history->monotonic - history->jumped_at > (report.while_down ? HOUR : DAY))
		report.jump = (struct clock_jump){ 0 };
	pthread_mutex_unlock(&history->mutex);
	return report;
}
