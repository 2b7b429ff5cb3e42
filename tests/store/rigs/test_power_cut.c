/* The power-cut rig: stopped at any call, the store opens with all that it acknowledged, and nothing by halves. */
#include <inttypes.h>

#include "tests/store/rigs/crash.h"
#include "tests/store/rigs/files.h"
#include "tests/store/rigs/repair.h"

struct cutter {
	struct rig *rig;
	unsigned depth; /* how many crashes this machine has had */
	uint64_t calls, cuts;
};

static void crash_now(void *context);

/* Recovers and writes on. Now and then the power is cut again, at every call of that. */
static uint64_t recover(struct rig *rig, unsigned depth)
{
	struct cutter cutter = { rig, depth };

	if (rig_random(rig, 8) == 0)
		rig_check_copy(rig, RIG_DIR, rig->model.promised);
	if (depth == 1 && rig_random(rig, 24) == 0)
		sim_watch(rig->sim, CALLS_THAT_CHANGE, crash_now, &cutter);
	rig_check_reopened(rig, STORE_WRITE);
	if (depth == 1) {
		rig_write_any(rig, true);
		if (rig_random(rig, 4) == 0)
			crash_now(&cutter);
	}
	rig_destroy(&rig);
	return cutter.cuts;
}

static void crash_now(void *context)
{
	/* CUT_KINDS stands for a kill, which leaves the page cache for a later cut to take. */
	static const enum cut kinds[] = {
		CUT_DROP, CUT_SCATTER, CUT_SCATTER, CUT_KEEP_NAMES, CUT_KEEP_DATA, CUT_KINDS
	};
	struct cutter *cutter = context;
	enum cut cut = kinds[rig_random(cutter->rig, COUNT_OF(kinds))];
	struct rig *clone = cut == CUT_KINDS ? rig_clone(cutter->rig) : crash_clone(cutter->rig, cut);

	rig_describe(clone, "%s at call %" PRIu64, cut == CUT_KINDS ? ", a kill" : "", cutter->calls++);
	cutter->cuts += (cut != CUT_KINDS) + recover(clone, cutter->depth + 1);
}

static uint64_t cut_a_workload(uint64_t seed)
{
	struct cutter cutter = { rig_create(seed) };

	/* Odd seeds start from nothing; the others from a store that has tables to compact. */
	if (seed % 2 == 0)
		rig_work(cutter.rig, 250);
	sim_watch(cutter.rig->sim, CALLS_THAT_CHANGE, crash_now, &cutter);
	rig_work(cutter.rig, 70);
	crash_now(&cutter);
	rig_destroy(&cutter.rig);
	return cutter.cuts;
}

static void test_a_cut_at_any_call_loses_nothing(void **state)
{
	rig_repeat(cut_a_workload, 2, "power cuts");
}

/* A load makes many calls and a write few, so the WAL gets a workload of its own. */
static uint64_t cut_writes(uint64_t seed)
{
	struct rig *rig = rig_create(seed);
	struct crash_watch watch;

	rig_open(rig, STORE_WRITE);
	crash_watch_begin(&watch, rig, CALL_WRITE | CALL_SYNC);
	for (unsigned i = 0; i < 60; i++)
		rig_write_any(rig, rig_random(rig, 3) == 0);
	crash_watch_end(&watch);
	rig_destroy(&rig);
	return watch.cuts;
}

static void test_a_cut_among_writes_loses_nothing(void **state)
{
	rig_repeat(cut_writes, 1, "power cuts among writes");
}

struct copier {
	struct rig *rig;
	bool backed_up, restored;
	uint64_t cuts;
};

/* A backup that is not whole is refused. A restore that is not whole leaves no store, and can be run again. */
static void cut_a_copy(void *context)
{
	struct copier *copier = context;
	struct rig *clone = crash_clone(copier->rig, (enum cut)rig_random(copier->rig, CUT_KINDS));

	clone->dir = "/restored";
	rig_ok(clone, store_open(sim_env(clone->sim), clone->dir,
				 &(struct store_options){ STORE_READ, model_families, MODEL_FAMILIES }, &clone->store,
				 &clone->err));

	bool whole = store_exists(clone->store);

	store_close(&clone->store);
	if (copier->restored && !whole)
		rig_fail(clone, "the restored store is gone");
	clone->excuse = copier->backed_up ? NULL : "/backup";
	whole = whole || rig_ok(clone, store_restore(sim_env(clone->sim), "/backup", clone->dir, &clone->err));
	clone->excuse = NULL;
	if (whole)
		rig_check_reopened(clone, STORE_WRITE);
	rig_destroy(&clone);
	copier->cuts++;
}

static uint64_t cut_backup_and_restore(uint64_t seed)
{
	struct rig *rig = rig_create(seed);
	struct copier copier = { rig };

	rig_work(rig, 80);
	rig_write_any(rig, true);
	sim_watch(rig->sim, CALLS_THAT_CHANGE, cut_a_copy, &copier);
	copier.backed_up = rig_ok(rig, store_backup(rig->store, "/backup", &rig->err));
	copier.restored = rig_ok(rig, store_restore(sim_env(rig->sim), "/backup", "/restored", &rig->err));
	for (unsigned i = 0; i < 10; i++)
		cut_a_copy(&copier);
	rig_destroy(&rig);
	return copier.cuts;
}

static void test_backup_and_restore_are_whole_or_absent(void **state)
{
	rig_repeat(cut_backup_and_restore, 1, "power cuts in backups and restores");
}

struct repairer {
	struct rig *rig;
	struct repair_report uncut;
	bool done;
	uint64_t cuts;
};

/* A repair that was cut short is run again, and then has lost no more than one that was not. */
static void cut_a_repair(void *context)
{
	struct repairer *repairer = context;

	if (!repairer->done && !rig_is_soaking() && rig_random(repairer->rig, 16))
		return;

	struct rig *clone = crash_clone(repairer->rig, (enum cut)rig_random(repairer->rig, CUT_KINDS));
	struct repair_report again;

	repair_run(clone, false, &again);
	if (again.files && (repairer->done || again.lost != repairer->uncut.lost))
		rig_fail(clone, "a second repair met other damage, in %s", again.file);
	repair_check(clone, &repairer->uncut);
	rig_destroy(&clone);
	repairer->cuts++;
}

static uint64_t cut_repairs(uint64_t seed)
{
	struct rig *whole = files_make_full_store(seed);
	struct buf paths = { 0 };
	uint64_t cuts = 0;

	sim_list_files(whole->sim, RIG_DIR, &paths);
	for (const char *path = NULL; files_next(&paths, &path);) {
		struct repairer repairer = { rig_clone(whole) };
		struct repair_report report;
		uint64_t size = files_size(whole, path);

		/* A WAL's records come before its padding. */
		rig_describe(repairer.rig, ", repairing %s", path);
		files_flip(repairer.rig, path, strstr(path, ".wal") ? 70 : size / 3, 4);
		files_sync(repairer.rig, path);
		repair_run(repairer.rig, true, &repairer.uncut);
		assert_int_equal(repairer.uncut.files, 1);
		sim_watch(repairer.rig->sim, CALLS_THAT_CHANGE, cut_a_repair, &repairer);
		repairer.done = repair_run(repairer.rig, false, &report);
		cut_a_repair(&repairer);
		rig_destroy(&repairer.rig);
		cuts += repairer.cuts;
	}
	buf_free(&paths);
	rig_destroy(&whole);
	return cuts;
}

static void test_a_repair_can_be_cut_short_and_run_again(void **state)
{
	rig_repeat(cut_repairs, 1, "power cuts in repairs");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_cut_at_any_call_loses_nothing),
		cmocka_unit_test(test_a_cut_among_writes_loses_nothing),
		cmocka_unit_test(test_backup_and_restore_are_whole_or_absent),
		cmocka_unit_test(test_a_repair_can_be_cut_short_and_run_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
