#include "base/group.h"
#include "base/thread.h"
#include "base/units.h"
#include "tests/support/unit.h"

#define THREADS 8

struct worker {
	struct group_member member;
	struct group *group;
	size_t *rounds, round;
};

static size_t count_waiting(struct group *group)
{
	size_t count = 0;

	pthread_mutex_lock(&group->mutex);
	for (const struct group_member *member = group->first; member; member = member->next)
		count++;
	pthread_mutex_unlock(&group->mutex);
	return count;
}

/* The first round lasts until all the others wait. */
static void serve(struct group_member *first)
{
	struct worker *leader = (struct worker *)first;
	size_t served = 0, round = ++*leader->rounds;

	for (struct group_member *member = first; member; member = member->next, served++)
		((struct worker *)member)->round = round;
	while (round == 1 && served + count_waiting(leader->group) < THREADS)
		thread_sleep(MILLISECOND);
}

static void *work(void *context)
{
	struct worker *worker = context;

	group_join(worker->group, &worker->member, serve);
	return NULL;
}

static void test_those_that_wait_are_served_together(void **state)
{
	struct worker workers[THREADS];
	pthread_t threads[THREADS];
	struct group group;
	struct error err;
	size_t rounds = 0, firsts = 0;

	group_init(&group);
	for (size_t i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ .group = &group, .rounds = &rounds };
		assert_ok(thread_start(&threads[i], "member", work, &workers[i], &err));
	}
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		assert_in_range(workers[i].round, 1, 2);
		firsts += workers[i].round == 1;
	}
	assert_int_equal(firsts, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_those_that_wait_are_served_together) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
