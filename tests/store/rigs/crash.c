#include "tests/store/rigs/crash.h"

struct rig *crash_clone(struct rig *rig, enum cut cut)
{
	static const char *const names[CUT_KINDS] = { "drops all", "scatters", "keeps names", "keeps data" };
	struct rig *clone = rig_clone(rig);

	rig_describe(clone, ", a cut that %s", names[cut]);
	sim_cut_power(clone->sim, cut);
	return clone;
}

void crash_check_one(struct rig *rig, enum cut cut)
{
	struct rig *clone = crash_clone(rig, cut);

	rig_check_reopened(clone, STORE_WRITE);
	rig_destroy(&clone);
}

uint64_t crash_check(struct rig *rig)
{
	for (enum cut cut = 0; cut < CUT_KINDS; cut++)
		crash_check_one(rig, cut);
	return CUT_KINDS;
}

static void check_now(void *context)
{
	struct crash_watch *watch = context;

	watch->cuts += crash_check(watch->rig);
}

void crash_watch_begin(struct crash_watch *watch_r, struct rig *rig, unsigned calls)
{
	*watch_r = (struct crash_watch){ rig };
	sim_watch(rig->sim, calls, check_now, watch_r);
}

void crash_watch_end(struct crash_watch *watch)
{
	sim_watch(watch->rig->sim, 0, NULL, NULL);
	require(watch->cuts > 0);
	check_now(watch);
}
