#include "base/thread.h"
#include "base/units.h"
#include "store/common/key_number.h"
#include "tests/support/runs.h"
#include "tests/support/unit.h"

enum spread { UNIFORM, REPEATED, ONE_KEY, TWO_KEYS, COUNTING, CLUSTERS, EXTREMES };

static struct key128 nth_key(enum spread spread, size_t nth, uint64_t *seed)
{
	struct key128 key = random_key(seed);
	uint64_t few = key.low % 500;

	switch (spread) {
	case REPEATED:
		return random_key(&few);
	case ONE_KEY:
		return (struct key128){ 42, 42 };
	case TWO_KEYS:
		return (struct key128){ UINT64_MAX, nth % 2 };
	case COUNTING:
		return (struct key128){ 0, nth * 7919 % 20011 };
	case CLUSTERS:
		return number_key(key_number(key) >> nth % 128);
	case EXTREMES:
		return nth % 2 ? (struct key128){ UINT64_MAX, ~(nth / 2) } : (struct key128){ 0, nth / 2 };
	default:
		return key;
	}
}

static const struct {
	enum spread spread;
	size_t count;
	struct builder_options options;
	bool mixed_states;
} builds[] = {
	{ UNIFORM, 0, { GIB, 2 } },
	{ UNIFORM, 1, { GIB, 2 } },
	{ UNIFORM, 1000, { GIB, 2, .keep_text = true }, true },
	{ UNIFORM, 140000, { GIB, 3 } },
	{ UNIFORM, 70000, { MIB, 2 }, true },
	{ UNIFORM, 20000, { 0, 1, .block_size = 1 }, true },
	{ UNIFORM, 20000, { 256 * KIB, 2, .block_size = UINT32_MAX, .keep_text = true } },
	{ REPEATED, 30000, { 64 * KIB, 2 }, true },
	{ ONE_KEY, 30000, { 0, 3, .keep_text = true }, true },
	{ TWO_KEYS, 30000, { 0, 2 }, true },
	{ COUNTING, 30000, { GIB, 1, .block_size = 65536 } },
	{ COUNTING, 20000, { 64 * KIB, 1 }, true },
	{ CLUSTERS, 20000, { GIB, 1 } },
	{ CLUSTERS, 5000, { 64 * KIB, 2, .keep_text = true }, true },
	{ EXTREMES, 2, { GIB, 1 } },
	{ EXTREMES, 3000, { GIB, 1 }, true },
};

static size_t count_files(const char *path)
{
	struct buf names = { 0 };
	struct error err;
	size_t count = 0;

	assert_ok(env_list_dir(env_system(), path, &names, &err));
	for (size_t i = 0; i < names.len; i++)
		count += !names.data[i];
	buf_free(&names);
	return count;
}

static void a_run_holds_what_was_added(void **state)
{
	for (size_t row = 0; row < COUNT_OF(builds); row++) {
		struct builder_options options = builds[row].options;
		size_t count = builds[row].count;
		struct addition *additions = random_additions(row, count);
		struct builder_result result;
		struct bulk *bulk;
		struct error err;
		char path[PATH_MAX];
		uint64_t seed = row, conflicts;

		for (size_t i = 0; i < count; i++)
			additions[i] = (struct addition){
				nth_key(builds[row].spread, i, &seed),
				KEY_LISTED + (builds[row].mixed_states ? random_below(&seed, 100) / 45 : 0),
			};
		options.rate = 0.01;
		assert_ok(path_format(path, &err, "%s/%zu", (char *)*state, row));
		assert_ok(build_additions(env_system(), path, &options, additions, count, &result, &err));

		size_t distinct = settle_additions(additions, count, &conflicts);

		assert_int_equal(result.keys, distinct);
		assert_int_equal(result.duplicates, count - distinct);
		assert_int_equal(result.conflicts, conflicts);
		assert_int_equal(count_files(path), 2);
		assert_ok(open_as_bulk(path, NULL, &bulk, &err));
		assert_bulk_holds(bulk, additions, distinct, options.keep_text);
		bulk_release(&bulk);
		free(additions);
	}
}

#define PRODUCERS 3
#define PRODUCER_KEYS 40000

struct producer {
	struct builder *builder;
	struct bulk *bulk;
	unsigned number;
	pthread_t thread;
	size_t done;
};

static void *add_keys(void *argument)
{
	struct producer *producer = argument;
	struct error err;
	uint64_t seed = producer->number;

	for (size_t i = 0; i < PRODUCER_KEYS; i++) {
		struct key128 key = random_key(&seed);

		producer->done +=
			builder_add(producer->builder, producer->number, &key, NULL, 1, KEY_LISTED, &err) == 0;
	}
	return NULL;
}

/* Each producer warms at some point of its lookups. */
static void *find_keys(void *argument)
{
	struct producer *producer = argument;
	struct error err;
	uint64_t seed = producer->number;

	for (size_t i = 0; i < PRODUCER_KEYS / 10; i++) {
		struct key128 key = random_key(&seed);
		enum key_state state;

		if (i == 500 + producer->number && bulk_warm(producer->bulk, NULL, &err) < 0)
			break;
		producer->done += bulk_get(producer->bulk, &key, 1, &state, &err) == 0 && state == KEY_LISTED;
	}
	return NULL;
}

static void on_every_producer(void *(*work)(void *), struct producer model, size_t done)
{
	struct producer producers[PRODUCERS];
	struct error err;

	for (unsigned i = 0; i < PRODUCERS; i++) {
		producers[i] = model;
		producers[i].number = i;
		assert_ok(thread_start(&producers[i].thread, "lane", work, &producers[i], &err));
	}
	for (unsigned i = 0; i < PRODUCERS; i++) {
		pthread_join(producers[i].thread, NULL);
		assert_int_equal(producers[i].done, done);
	}
}

static void threads_add_and_read_at_once(void **state)
{
	_Atomic uint64_t progress = 0;
	struct builder_options options = { MIB, PRODUCERS, 0.01, .progress = &progress };
	struct builder_result result;
	struct producer model = { 0 };
	struct error err;

	assert_ok(builder_create(env_system(), *state, &options, &model.builder, &err));
	on_every_producer(add_keys, model, PRODUCER_KEYS);
	assert_true(count_files(*state) > 2);
	assert_ok(builder_finish(model.builder, &result, &err));
	builder_destroy(&model.builder);
	assert_int_equal(result.keys, PRODUCERS * PRODUCER_KEYS);
	assert_int_equal(progress, PRODUCERS * PRODUCER_KEYS);
	assert_ok(open_as_bulk(*state, NULL, &model.bulk, &err));
	on_every_producer(find_keys, model, PRODUCER_KEYS / 10);
	bulk_release(&model.bulk);
}

static struct builder *builder_with_keys(const char *path, const struct builder_options *options)
{
	struct producer producer = { 0 };
	struct error err;

	assert_ok(builder_create(env_system(), path, options, &producer.builder, &err));
	add_keys(&producer);
	assert_int_equal(producer.done, PRODUCER_KEYS);
	return producer.builder;
}

static void keys_that_fit_are_not_spilled_and_can_be_called_off(void **state)
{
	atomic_bool stop = true;
	struct builder *builder = builder_with_keys(*state, &(struct builder_options){ MIB, 1, 0.01, .stop = &stop });
	struct builder_result result;
	struct error err;

	assert_int_equal(count_files(*state), 1);
	assert_fails_with(builder_finish(builder, &result, &err), "interrupted");
	assert_int_equal(err.code, ECANCELED);
	builder_destroy(&builder);
}

static void a_damaged_spill_file_fails_the_build(void **state)
{
	struct builder *builder = builder_with_keys(*state, &(struct builder_options){ 64 * KIB, 1, 0.01 });
	struct builder_result result;
	struct file *file;
	struct error err;
	char path[PATH_MAX];

	assert_ok(path_format(path, &err, "%s/spill-03", (char *)*state));
	assert_ok(file_open(env_system(), path, OPEN_UPDATE, &file, &err));
	assert_ok(file_write(file, "damage", 6, 5000, &err));
	file_close(&file);
	assert_fails_with(builder_finish(builder, &result, &err), "spill-03 is damaged");
	builder_destroy(&builder);
}

static void a_failed_addition_fails_the_build(void **state)
{
	static const char text[RUN_TEXT_MAX + 1];
	struct builder *builder =
		builder_with_keys(*state, &(struct builder_options){ GIB, 1, 0.01, .keep_text = true });
	struct builder_result result;
	struct key128 key = { 1, 2 };
	struct error err;

	assert_ok(builder_add(builder, 0, &key, &(struct slice){ text, RUN_TEXT_MAX }, 1, KEY_LISTED, &err));
	assert_fails_with(builder_add(builder, 0, &key, &(struct slice){ text, sizeof(text) }, 1, KEY_LISTED, &err),
			  "2048 bytes");
	assert_fails_with(builder_finish(builder, &result, &err), "2048 bytes");
	builder_destroy(&builder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_run_holds_what_was_added),
		scratch_test(threads_add_and_read_at_once),
		scratch_test(keys_that_fit_are_not_spilled_and_can_be_called_off),
		scratch_test(a_damaged_spill_file_fails_the_build),
		scratch_test(a_failed_addition_fails_the_build),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
