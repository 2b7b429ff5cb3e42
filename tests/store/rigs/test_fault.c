/* The fault rig: a call that fails gives an error, never a wrong answer or a leak, and the store carries on. */
#include <inttypes.h>

#include "tests/store/rigs/allocation.h"
#include "tests/store/rigs/crash.h"

static const struct {
	const char *name;
	unsigned calls;
	int code;
	bool spares_reads;
} kinds[] = {
	{ "full disk", CALL_WRITE | CALL_CREATE, ENOSPC, true },
	{ "sync", CALL_SYNC, EIO, true },
	{ "folder sync", CALL_SYNC_DIR, EIO, true },
	{ "rename", CALL_RENAME, ENOSPC, true },
	{ "remove", CALL_REMOVE, EIO, true },
	{ "descriptors", CALL_OPEN | CALL_CREATE | CALL_SYNC_DIR, EMFILE },
	{ "read", CALL_READ, EIO },
	{ "dying disk", CALLS_THAT_CHANGE, EIO, true },
	{ "memory", CALL_ALLOCATE, ENOMEM },
};

struct trial {
	struct rig *start; /* cloned for each try */
	void (*work)(struct rig *rig);
	size_t kind;
	uint64_t faults; /* tries in which it struck */
	struct allocations allocations;
};

/* Before a later flush can cover it up: the power fails, or the next process builds on what this one left. */
static void check_aftermath(struct rig *rig)
{
	struct fault fault = sim_set_fault(rig->sim, (struct fault){ 0 });
	struct rig *next = rig_clone(rig);

	if (rig_random(next, 2)) {
		rig_describe(next, ", a kill");
		rig_open(next, STORE_WRITE);
		rig_write_any(next, true);
	}
	crash_check_one(next, CUT_DROP);
	rig_destroy(&next);
	sim_set_fault(rig->sim, fault);
}

static void work_on_the_store(struct rig *rig)
{
	for (unsigned step = 0; step < 25; step++) {
		bool struck = sim_failed_calls(rig->sim);

		rig_work(rig, 1);
		if (!struck && sim_failed_calls(rig->sim))
			check_aftermath(rig);
	}
	if (rig->store) {
		rig_change_feed(rig, (unsigned)rig_random(rig, MODEL_FEEDS), FEED_APPEND);
		rig_compact(rig, (unsigned)rig_random(rig, QUIET));
		rig_write_any(rig, true);
	}
}

static void check_copy_unhindered(struct rig *rig, const char *dir)
{
	struct fault fault = sim_set_fault(rig->sim, (struct fault){ 0 });

	rig_check_copy(rig, dir, rig->model.promised);
	sim_set_fault(rig->sim, fault);
}

static void work_on_a_backup(struct rig *rig)
{
	struct store_options options = rig_options(STORE_READ);
	struct store *snapshot = NULL;

	if (rig_ok(rig, store_open(sim_env(rig->sim), RIG_DIR, &options, &snapshot, &rig->err)) &&
	    rig_ok(rig, store_backup(snapshot, "/backup", &rig->err))) {
		check_copy_unhindered(rig, "/backup");
		if (rig_ok(rig, store_restore(sim_env(rig->sim), "/backup", "/restored", &rig->err)))
			check_copy_unhindered(rig, "/restored");
	}
	store_close(&snapshot);
}

static void check_recovery(struct rig *rig)
{
	crash_check_one(rig, (enum cut)rig_random(rig, CUT_KINDS));

	rig_describe(rig, ", once the fault had passed");
	sim_move_clock(rig->sim, MINUTE);
	if (!rig->store || rig_random(rig, 4) == 0)
		rig_open(rig, STORE_WRITE);
	rig_write_any(rig, true);
	if (rig_random(rig, 2))
		rig_change_feed(rig, 0, FEED_APPEND);
	if (rig_random(rig, 2))
		rig_flush(rig);
	rig_check_all(rig);
	crash_check_one(rig, (enum cut)rig_random(rig, CUT_KINDS));
}

/* Returns how many calls of that kind the work made, if the fault never struck. */
static uint64_t try_fault(struct trial *trial, uint64_t after, bool lasting)
{
	struct rig *rig = rig_clone(trial->start);

	rig->random = rig->seed;
	rig_describe(rig, ", %s fault %s call %" PRIu64, kinds[trial->kind].name, lasting ? "from" : "at", after);
	rig->excuse = "";
	trial->allocations.sim = rig->sim;
	allocation_follow(&trial->allocations);
	sim_set_fault(rig->sim, (struct fault){ kinds[trial->kind].calls, kinds[trial->kind].code, after, lasting });
	trial->work(rig);
	if (rig->errors && !sim_failed_calls(rig->sim))
		rig_fail(rig, "an error with no fault: '%s'", rig->err.text);
	rig->excuse = NULL;
	if (rig->store && lasting && kinds[trial->kind].spares_reads)
		rig_check_all(rig);

	uint64_t calls = after - sim_set_fault(rig->sim, (struct fault){ 0 }).after;

	allocation_follow(NULL);
	trial->faults += sim_failed_calls(rig->sim) > 0;
	check_recovery(rig);
	rig_destroy(&rig);
	return calls;
}

static uint64_t try_faults(uint64_t seed, void (*work)(struct rig *rig), uint64_t samples)
{
	struct trial trial = { rig_create(seed), work };

	if (seed % 4 || work == work_on_a_backup) {
		rig_work(trial.start, 100);
		rig_write_any(trial.start, true);
	}
	for (; trial.kind < COUNT_OF(kinds); trial.kind++) {
		uint64_t calls = try_fault(&trial, UINT64_MAX, false);
		uint64_t stride = 1 + calls / (rig_is_soaking() ? 400 : samples);

		for (uint64_t at = rig_random(trial.start, stride); at < calls; at += stride)
			try_fault(&trial, at, rig_random(trial.start, 2));
	}
	/* A sample of all allocations would seldom meet the rare ones. Memory is the last kind. */
	trial.kind--;
	for (size_t site = 0; site < trial.allocations.site_count; site++) {
		trial.allocations.only_site = trial.allocations.sites[site];
		try_fault(&trial, 0, false);
	}
	rig_destroy(&trial.start);
	return trial.faults;
}

static uint64_t fail_a_workload(uint64_t seed)
{
	return try_faults(seed, work_on_the_store, 25);
}

static uint64_t fail_a_backup(uint64_t seed)
{
	return try_faults(seed, work_on_a_backup, 10);
}

static void test_a_failed_call_does_no_lasting_harm(void **state)
{
	rig_repeat(fail_a_workload, 2, "faults");
}

static void test_a_backup_or_restore_that_succeeds_is_whole(void **state)
{
	rig_repeat(fail_a_backup, 1, "faults in backups and restores");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_failed_call_does_no_lasting_harm),
		cmocka_unit_test(test_a_backup_or_restore_that_succeeds_is_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
