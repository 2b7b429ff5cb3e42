#include "tests/support/runs.h"

#include "store/common/key_number.h"
#include "tests/support/unit.h"

struct key128 random_key(uint64_t *seed)
{
	uint64_t high = random_next(seed);

	return (struct key128){ high, random_next(seed) };
}

struct addition *random_additions(uint64_t seed, size_t count)
{
	struct addition *additions = calloc(count + 1, sizeof(*additions));

	require(additions);
	for (size_t i = 0; i < count; i++)
		additions[i] = (struct addition){ random_key(&seed), KEY_LISTED };
	return additions;
}

static struct slice text_of(struct key128 key)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	return slice_make(letters + key.low % 23, (key.low ^ key.high) % 37);
}

int build_additions(struct env *env, const char *path, const struct builder_options *options,
		    const struct addition *additions, size_t count, struct builder_result *result_r, struct error *err)
{
	struct builder *builder = NULL;
	int result = builder_create(env, path, options, &builder, err);

	for (size_t i = 0; result == 0 && i < count; i++) {
		struct slice text = text_of(additions[i].key);

		result = builder_add(builder, i / 7 % options->threads, &additions[i].key,
				     options->keep_text ? &text : NULL, 1, additions[i].state, err);
	}
	if (result == 0)
		result = builder_finish(builder, result_r, err);
	builder_destroy(&builder);
	return result;
}

int open_as_bulk(const char *path, struct read_counters *counters, struct bulk **bulk_r, struct error *err)
{
	struct run *run = NULL;
	int result =
		run_open(env_system(), path, NULL, counters, &run, err) < 0 ? -1 : bulk_create(&run, 1, bulk_r, err);

	run_release(&run);
	return result;
}

static int compare_keys(const void *left, const void *right)
{
	const struct addition *a = left, *b = right;

	return key128_less(a->key, b->key) ? -1 : !key128_equal(a->key, b->key);
}

size_t settle_additions(struct addition *additions, size_t count, uint64_t *conflicts_r)
{
	size_t kept = 0;

	*conflicts_r = 0;
	qsort(additions, count, sizeof(*additions), compare_keys);
	for (size_t i = 0; i < count;) {
		struct addition first = additions[i];
		bool conflict = false;

		for (; i < count && key128_equal(additions[i].key, first.key); i++) {
			conflict |= additions[i].state != first.state;
			first.state = (enum key_state)larger(first.state, additions[i].state);
		}
		*conflicts_r += conflict;
		additions[kept++] = first;
	}
	return kept;
}

static void assert_cursor_gives(struct bulk *bulk, const struct addition *settled, size_t count, bool with_text)
{
	struct bulk_cursor *cursor;
	struct bulk_item item;
	struct error err;

	assert_ok(bulk_cursor_open(bulk, &cursor, &err));
	for (size_t i = 0; i < count; i++) {
		if (settled[i].state == KEY_DELETED)
			continue;
		require(bulk_cursor_next(cursor, &item, &err) == 1);
		require(key128_equal(item.key, settled[i].key) && item.state == settled[i].state);
		require(slice_equal(item.text, with_text ? text_of(item.key) : slice_of("")));
	}
	require(bulk_cursor_next(cursor, &item, &err) == 0);
	bulk_cursor_close(&cursor);
}

/* Asks for a sample of the keys, each with its two neighbours. */
static void assert_lookups_give(struct bulk *bulk, const struct addition *settled, size_t count)
{
	struct error err;

	for (size_t i = 0; i < count; i += count / 1500 + 1) {
		uint128 number = key_number(settled[i].key);
		struct key128 keys[] = { number_key(number - 1), settled[i].key, number_key(number + 1) };
		enum key_state states[COUNT_OF(keys)];

		assert_ok(bulk_get(bulk, keys, COUNT_OF(keys), states, &err));
		for (size_t k = 0; k < COUNT_OF(keys); k++) {
			struct addition wanted = { keys[k] };
			const struct addition *found = bsearch(&wanted, settled, count, sizeof(wanted), compare_keys);

			require(states[k] == (found && found->state != KEY_DELETED ? found->state : KEY_ABSENT));
		}
	}
}

void assert_bulk_holds(struct bulk *bulk, const struct addition *settled, size_t count, bool with_text)
{
	struct error err;

	assert_cursor_gives(bulk, settled, count, with_text);
	assert_lookups_give(bulk, settled, count);
	assert_ok(bulk_warm(bulk, NULL, &err));
	require(bulk_is_warm(bulk));
	assert_lookups_give(bulk, settled, count);
	for (size_t i = 0; i < bulk_run_count(bulk); i++)
		assert_ok(run_verify(bulk_run(bulk, i), &err));
}
