#include "blocklist/service/triggers/tally.h"
#include "tests/support/unit.h"

#define EVENTS 3000

struct event {
	uint64_t key, time;
};

/* The plain model: among the last so many events, those of the newest one's key that are within the period. */
static uint32_t plain_count(const struct event *events, size_t newest, uint64_t period, size_t last)
{
	uint32_t count = 0;

	for (size_t age = 0; age <= newest && age < last; age++)
		count += events[newest - age].key == events[newest].key &&
			 events[newest].time - events[newest - age].time < period;
	return count;
}

static void test_counts_follow_a_plain_model(void **state)
{
	static struct event events[EVENTS];
	uint64_t too_low = 0;
	struct error err;

	for (uint64_t round = 0, seed = 0; round < 60; seed = ++round) {
		uint32_t capacity = 1 + (uint32_t)random_below(&seed, round % 2 ? 8 : 400);
		uint64_t keys = 1 + random_below(&seed, round % 3 ? 10 : 2000), period = 1 + random_below(&seed, 300);
		uint64_t now = 0;
		AUTO(tally_destroy) struct tally *tally = NULL;

		assert_ok(tally_create(capacity, &tally, &err));
		for (size_t i = 0; i < EVENTS; i++) {
			now += random_below(&seed, 200) ? random_below(&seed, 3) : random_below(&seed, 2 * period);
			events[i] = (struct event){ random_below(&seed, keys), now };

			/* Keys share their low half, and so their chain. */
			uint32_t count =
				tally_add(tally, (struct key128){ events[i].key, events[i].key / 3 }, now, period);
			uint32_t truth = plain_count(events, i, period, EVENTS);

			assert_int_equal(count, plain_count(events, i, period, capacity));
			assert_true(count <= truth);
			too_low += count < truth;
		}
	}
	assert_true(too_low > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_counts_follow_a_plain_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
