/* The model rig: with nothing going wrong, every read agrees with the model. */
#include "tests/store/rigs/rig.h"

static void back_up_and_restore(struct rig *rig)
{
	struct env *env = sim_env(rig->sim);

	rig_ok(rig, store_sync(rig->store, &rig->err));
	rig->model.promised.batches = rig->model.batch_count;
	rig_ok(rig, store_backup(rig->store, "/backup", &rig->err));
	rig_ok(rig, store_restore(env, "/backup", "/restored", &rig->err));
	rig_check_copy(rig, "/backup", rig->model.promised);
	rig_check_copy(rig, "/restored", rig->model.promised);
	rig_ok(rig, env_remove(env, "/backup", &rig->err));

	/* The work goes on in the restored store. */
	store_close(&rig->store);
	rig_ok(rig, env_remove(env, RIG_DIR, &rig->err));
	rig_ok(rig, env_rename(env, "/restored", RIG_DIR, &rig->err));
}

static uint64_t follow_the_model(uint64_t seed)
{
	enum { STAGES = 10, STEPS = 50 };
	struct rig *rig = rig_create(seed);

	for (unsigned stage = 0; stage < STAGES; stage++) {
		rig_work(rig, STEPS);
		rig_check_all(rig);
		if (rig_random(rig, 5) == 0)
			back_up_and_restore(rig);
	}
	rig->model.promised.batches = rig->model.batch_count;
	rig_check_reopened(rig, STORE_READ);
	rig_destroy(&rig);
	return STAGES * STEPS;
}

static void test_every_read_agrees_with_the_model(void **state)
{
	rig_repeat(follow_the_model, 20, "steps");
}

struct audience {
	struct rig *rig;
	uint64_t snapshots;
};

static void read_now(void *context)
{
	struct audience *audience = context;

	if (rig_random(audience->rig, 4) == 0) {
		rig_check_copy(audience->rig, RIG_DIR, audience->rig->model.promised);
		audience->snapshots++;
	}
}

static uint64_t read_in_mid_write(uint64_t seed)
{
	struct audience audience = { rig_create(seed) };

	sim_watch(audience.rig->sim, CALLS_THAT_CHANGE, read_now, &audience);
	rig_work(audience.rig, 120);
	rig_destroy(&audience.rig);
	return audience.snapshots;
}

static void test_a_snapshot_is_whole_wherever_the_writer_stands(void **state)
{
	rig_repeat(read_in_mid_write, 2, "snapshots in mid-write");
}

struct interruption {
	struct rig *writer;
	uint64_t calls_to_pass, left;
};

static void write_now(void *context)
{
	struct interruption *interruption = context;
	struct rig *writer = interruption->writer;

	if (!interruption->left || interruption->calls_to_pass--)
		return;
	interruption->left--;
	interruption->calls_to_pass = rig_random(writer, 40);
	rig_work(writer, (unsigned)rig_random(writer, 5));
	rig_write_any(writer, true);
	if (rig_random(writer, 2))
		rig_compact(writer, (unsigned)rig_random(writer, MODEL_FAMILIES));
	else
		rig_change_feed(writer, 0, rig_random(writer, 2) ? FEED_LOAD : FEED_DROP);
}

/* The writer acts between any two of the reader's calls, and again once the reader has opened. */
static void read_beside(struct rig *writer)
{
	struct interruption interruption = { writer, rig_random(writer, 40), 2 };
	struct store_options options = rig_options(STORE_READ);
	struct promises promised = writer->model.promised;
	struct store *store = NULL;

	sim_watch(writer->sim, CALL_OPEN | CALL_READ, write_now, &interruption);
	rig_ok(writer, store_open(sim_env(writer->sim), RIG_DIR, &options, &store, &writer->err));
	sim_watch(writer->sim, 0, NULL, NULL);
	write_now(&(struct interruption){ writer, 0, 1 });

	struct rig reader = *writer;

	reader.store = store;
	reader.model.promised = promised;
	rig_describe(&reader, ", in a snapshot");
	rig_settle(&reader);
	rig_check_all(&reader);
	store_close(&store);
}

static void report_damage(void *rig, const struct error *damage)
{
	rig_fail(rig, "a writer was taken for damage: %s", damage->text);
}

static void back_up_beside(struct rig *writer)
{
	struct interruption interruption = { writer, rig_random(writer, 60), 3 };
	struct store_options options = rig_options(STORE_READ);
	struct promises promised = writer->model.promised;
	struct store *store = NULL;

	rig_ok(writer, store_open(sim_env(writer->sim), RIG_DIR, &options, &store, &writer->err));
	sim_watch(writer->sim, CALLS_ON_FILES, write_now, &interruption);
	rig_ok(writer, store_backup(store, "/backup", &writer->err));
	interruption = (struct interruption){ writer, rig_random(writer, 60), 1 };
	if (store_verify(store, report_damage, writer, &writer->err) < 0)
		rig_ok(writer, -1);
	sim_watch(writer->sim, 0, NULL, NULL);
	store_close(&store);
	rig_check_copy(writer, "/backup", promised);
	rig_ok(writer, env_remove(sim_env(writer->sim), "/backup", &writer->err));
}

static uint64_t write_in_mid_read(uint64_t seed)
{
	enum { SNAPSHOTS = 15 };
	struct rig *writer = rig_create(seed);

	rig_work(writer, 40);
	for (unsigned i = 0; i < SNAPSHOTS; i++)
		(i % 3 ? read_beside : back_up_beside)(writer);
	rig_destroy(&writer);
	return SNAPSHOTS;
}

static void test_a_snapshot_is_whole_whenever_the_writer_acts(void **state)
{
	rig_repeat(write_in_mid_read, 8, "snapshots and backups beside a writer");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_read_agrees_with_the_model),
		cmocka_unit_test(test_a_snapshot_is_whole_wherever_the_writer_stands),
		cmocka_unit_test(test_a_snapshot_is_whole_whenever_the_writer_acts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
