#include "blocklist/state/audit/size_limit.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/periodic.h"
#include "base/units.h"
#include "blocklist/state/audit/keys.h"

/* A cell's share of its table's headers, index and filter. */
#define CELL_OVERHEAD 16
#define PAUSE SECOND
#define PAUSE_AFTER_FAILURE MINUTE

struct audit_trimmer {
	struct db *db;
	struct periodic *task;
	atomic_bool stopping, shrinking;
	uint64_t size_left, size_allowed; /* by the last shrinking, which is not worth repeating on the same trail */
};

uint64_t audit_size(struct store *store)
{
	return store_family_bytes(store, FAMILY_AUDIT_TIME) + store_family_bytes(store, FAMILY_AUDIT_ADDRESS);
}

/* Finds the time from which on the records by time take `budget` bytes. Verdicts come in bursts, so it has to read. */
static int find_cutoff(struct store *store, uint64_t budget, const atomic_bool *stop, uint64_t *cutoff_r,
		       struct error *err)
{
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	AUTO(salted_scan_close) struct salted_scan *scan = NULL;
	struct cell cell;
	int found = 1;

	if (snapshot_take(store, &snapshot, err) < 0)
		return -1;
	if (salted_scan_open(snapshot, FAMILY_AUDIT_TIME, AUDIT_BUCKETS, &(struct scan_range){ 0 }, &scan, err) < 0)
		found = -1;
	for (uint64_t used = 0; found > 0 && used <= budget;) {
		found = atomic_load(stop) ? error_code(err, ECANCELED, "stopped") : salted_scan_next(scan, &cell, err);
		if (found > 0)
			used += cell.key.len + cell.value.len + CELL_OVERHEAD;
		*cutoff_r = found > 0 ? cell.timestamp : 0;
	}
	return found < 0 ? -1 : 0;
}

static int trim(struct store *store, uint64_t before, struct error *err)
{
	if (store_trim(store, FAMILY_AUDIT_ADDRESS, before, err) < 0)
		return -1;
	return store_trim(store, FAMILY_AUDIT_TIME, before, err);
}

int audit_shrink(struct store *store, uint64_t max_size, const atomic_bool *stop, struct error *err)
{
	uint64_t size = audit_size(store), cutoff = 0;

	if (size <= max_size)
		return 0;

	double budget = 0.75 * (double)max_size * (double)store_family_bytes(store, FAMILY_AUDIT_TIME) / (double)size;

	if (find_cutoff(store, (uint64_t)budget, stop, &cutoff, err) < 0 || (cutoff && trim(store, cutoff, err) < 0))
		return -1;
	return 1;
}

static int tend(struct audit_trimmer *trimmer, struct error *err)
{
	struct store *store = db_store(trimmer->db);
	struct view *view = db_view(trimmer->db);
	uint64_t max_size = view->config->audit_max_size;

	view_release(&view);

	uint64_t size = audit_size(store);

	if (size <= max_size || (size == trimmer->size_left && max_size == trimmer->size_allowed))
		return 0;
	atomic_store(&trimmer->shrinking, true);

	int shrunk = audit_shrink(store, max_size, &trimmer->stopping, err);

	atomic_store(&trimmer->shrinking, false);
	if (shrunk <= 0)
		return shrunk;
	trimmer->size_left = audit_size(store);
	trimmer->size_allowed = max_size;
	log_warning("audit", "the trail passed %s, so its oldest records were dropped; see max-size under [audit]",
		    format_size(max_size).text);
	return 0;
}

static uint64_t run(void *trimmer)
{
	struct error err;

	if (tend(trimmer, &err) == 0)
		return PAUSE;
	if (err.code != ECANCELED)
		log_warning("audit", "cannot drop old records: %s", err.text);
	return PAUSE_AFTER_FAILURE;
}

int audit_trimmer_start(struct db *db, struct audit_trimmer **trimmer_r, struct error *err)
{
	struct audit_trimmer *trimmer = *trimmer_r = calloc(1, sizeof(*trimmer));

	if (!trimmer)
		return error_no_memory(err);
	trimmer->db = db;
	return periodic_start("audit-trim", run, trimmer, &trimmer->task, err);
}

void audit_trimmer_stop(struct audit_trimmer **trimmer)
{
	if (!*trimmer)
		return;
	(*trimmer)->stopping = true;
	if ((*trimmer)->shrinking)
		store_interrupt(db_store((*trimmer)->db));
	periodic_stop(&(*trimmer)->task);
	free(*trimmer);
	*trimmer = NULL;
}
