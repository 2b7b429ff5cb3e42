#include "tests/store/rigs/rig.h"

static bool promise_all(struct rig *rig, int result)
{
	if (!rig_ok(rig, result))
		return false;
	rig->model.promised.batches = rig->model.batch_count;
	return true;
}

static void fill_batch(struct batch *batch, size_t number, const struct model_change *changes, size_t count)
{
	struct model_text receipt = model_receipt(number);

	for (unsigned i = 0; i < count; i++) {
		struct model_text key = model_key(changes[i].key), value = model_value(number, i);

		if (changes[i].deletes)
			batch_delete(batch, changes[i].family, TEXT_SLICE(key));
		else
			batch_put(batch, changes[i].family, TEXT_SLICE(key), TEXT_SLICE(value));
	}
	batch_put(batch, RECEIPTS, TEXT_SLICE(receipt), slice_of(""));
}

bool rig_write(struct rig *rig, const struct model_change *changes, size_t count, bool sync)
{
	require(rig->model.batch_count < MODEL_BATCHES && count <= MODEL_CHANGES);

	size_t number = rig->model.batch_count++;
	struct model_batch *entry = &rig->model.batches[number];
	struct batch batch = { 0 };

	sim_move_clock(rig->sim, SECOND);
	*entry = (struct model_batch){ env_now(sim_env(rig->sim)), .change_count = (uint8_t)count, .present = true };
	memcpy(entry->changes, changes, count * sizeof(*changes));
	fill_batch(&batch, number, changes, count);

	int result = store_write(rig->store, &batch, sync, &rig->err);

	batch_free(&batch);
	entry->failed = !(sync ? promise_all(rig, result) : rig_ok(rig, result));
	if (entry->failed)
		rig_settle(rig);
	return !entry->failed;
}

bool rig_write_any(struct rig *rig, bool sync)
{
	struct model_change changes[MODEL_CHANGES];
	size_t count = 1 + rig_random(rig, MODEL_CHANGES);

	for (size_t i = 0; i < count; i++) {
		changes[i].family = (uint8_t)(rig_random(rig, 40) ? rig_random(rig, QUIET) : QUIET);
		changes[i].key = (uint8_t)rig_random(rig, rig_random(rig, 2) ? MODEL_KEYS : 6);
		changes[i].deletes = rig_random(rig, 5) == 0;
	}
	return rig_write(rig, changes, count, sync);
}

bool rig_flush(struct rig *rig)
{
	return promise_all(rig, store_flush(rig->store, &rig->err));
}

bool rig_compact(struct rig *rig, unsigned family)
{
	return rig_ok(rig, store_compact(rig->store, family, &rig->err));
}

static void step_write(struct rig *rig)
{
	rig_write_any(rig, rig_random(rig, 3) == 0);
}

static void step_sync(struct rig *rig)
{
	promise_all(rig, store_sync(rig->store, &rig->err));
}

static void step_flush(struct rig *rig)
{
	rig_flush(rig);
}

static void step_compact(struct rig *rig)
{
	rig_compact(rig, (unsigned)rig_random(rig, MODEL_FAMILIES));
}

static void step_trim(struct rig *rig)
{
	uint64_t before = env_now(sim_env(rig->sim)) - rig_random(rig, 50) * SECOND - SECOND / 2;

	if (before > rig->model.trimmed)
		rig->model.trimmed = before;
	if (rig_ok(rig, store_trim(rig->store, EXPIRING, before, &rig->err)) && before > rig->model.promised.trimmed)
		rig->model.promised.trimmed = before;
}

static void step_wait(struct rig *rig)
{
	sim_move_clock(rig->sim, (int64_t)(rig_random(rig, 30) * SECOND));
}

static void step_feed(struct rig *rig)
{
	static const enum feed_step steps[] = { FEED_LOAD,     FEED_APPEND,   FEED_APPEND,   FEED_APPEND,
						FEED_MERGE,    FEED_ROLLBACK, FEED_ROLLBACK, FEED_FREE_PREVIOUS,
						FEED_ANNOTATE, FEED_DROP };
	unsigned feed = (unsigned)rig_random(rig, MODEL_FEEDS);

	rig_change_feed(rig, feed, steps[rig_random(rig, COUNT_OF(steps))]);
}

static void step_close(struct rig *rig)
{
	store_close(&rig->store);
}

/* A snapshot shows the same after writes and a compaction as before. */
static void step_hold_snapshot(struct rig *rig)
{
	unsigned family = (unsigned)rig_random(rig, EXPIRING);
	struct snapshot *snapshot = NULL;
	size_t seen = rig->model.batch_count;

	if (!rig_ok(rig, snapshot_take(rig->store, &snapshot, &rig->err)))
		return;
	for (unsigned i = 0; i < 3; i++)
		step_write(rig);
	if (rig_random(rig, 2))
		rig_compact(rig, family);

	size_t written = rig->model.batch_count;

	rig->model.batch_count = seen;
	rig_check_family(rig, snapshot, family);
	rig->model.batch_count = written;
	snapshot_release(&snapshot);
}

static void step(struct rig *rig)
{
	static const struct {
		unsigned share; /* of 100 */
		void (*run)(struct rig *rig);
	} steps[] = {
		{ 58, step_write },        { 14, rig_check_some_reads },
		{ 9, step_feed },          { 3, rig_check_feeds },
		{ 2, step_sync },          { 3, step_flush },
		{ 2, step_compact },       { 2, step_trim },
		{ 2, step_wait },          { 3, step_close },
		{ 2, step_hold_snapshot },
	};
	uint64_t choice = rig_random(rig, 100);
	size_t at = 0;

	while (choice >= steps[at].share)
		choice -= steps[at++].share;
	steps[at].run(rig);
}

void rig_work(struct rig *rig, unsigned steps)
{
	for (unsigned i = 0; i < steps; i++)
		if (rig->store || rig_open(rig, STORE_WRITE))
			step(rig);
	if (!rig->store)
		rig_open(rig, STORE_WRITE);
}
