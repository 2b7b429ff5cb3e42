#include "base/env.h"
#include "base/group_commit.h"
#include "base/thread.h"
#include "base/units.h"
#include "tests/support/unit.h"

#define THREADS 8

struct worker {
	struct group_member member;
	struct group_commit *group;
	size_t *rounds, round;
};

static size_t count_waiting(struct group_commit *group)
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

	group_commit_join(worker->group, &worker->member, serve);
	return NULL;
}

static void test_those_that_wait_are_served_together(void **state)
{
	struct worker workers[THREADS];
	pthread_t threads[THREADS];
	struct group_commit group;
	struct error err;
	size_t rounds = 0, firsts = 0;

	group_commit_init(&group, 2 * MILLISECOND);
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

static void test_a_member_waits_for_those_just_served(void **state)
{
	struct group_commit group;
	size_t rounds = 1;
	struct worker early = { .group = &group, .rounds = &rounds }, late = early;
	pthread_t thread;
	struct error err;

	group_commit_init(&group, 2 * MILLISECOND);
	group.expected = 2;
	group.gather_until = env_monotonic(env_system()) + HOUR;
	assert_ok(thread_start(&thread, "member", work, &early, &err));
	for (bool joined = false; !joined; thread_sleep(MILLISECOND)) {
		pthread_mutex_lock(&group.mutex);
		joined = group.waiting || early.member.done;
		pthread_mutex_unlock(&group.mutex);
	}
	work(&late);
	pthread_join(thread, NULL);
	assert_int_equal(early.round, late.round);
	assert_int_equal(group.expected, 2);
}

static void test_a_member_goes_alone_if_they_do_not_come(void **state)
{
	struct group_commit group;
	size_t rounds = 1;
	struct worker lone = { .group = &group, .rounds = &rounds };

	group_commit_init(&group, 2 * MILLISECOND);
	group.expected = THREADS;
	group.gather_until = env_monotonic(env_system()) + MILLISECOND;
	work(&lone);
	assert_int_equal(lone.round, 2);
	assert_int_equal(group.expected, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_those_that_wait_are_served_together),
		cmocka_unit_test(test_a_member_waits_for_those_just_served),
		cmocka_unit_test(test_a_member_goes_alone_if_they_do_not_come),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
