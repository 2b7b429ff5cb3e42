#include "base/group_commit.h"

#include "base/env.h"
#include "base/thread.h"
#include "base/units.h"

void group_commit_init(struct group_commit *group, uint64_t gather_max)
{
	*group = (struct group_commit){ .end = &group->first, .gather_max = gather_max };
	pthread_mutex_init(&group->mutex, NULL);
	pthread_cond_init(&group->moved, NULL);
}

/* Called, and returns, with the mutex held. */
static void lead(struct group_commit *group, void (*serve)(struct group_member *first))
{
	struct group_member *first = group->first;
	size_t served = group->waiting;
	uint64_t began = env_monotonic(env_system());

	group->waiting = 0;
	group->first = NULL;
	group->end = &group->first;
	group->has_leader = true;
	pthread_mutex_unlock(&group->mutex);
	serve(first);
	pthread_mutex_lock(&group->mutex);
	for (struct group_member *member = first; member; member = member->next)
		member->done = true;

	uint64_t ended = env_monotonic(env_system());

	group->expected = served + group->waiting;
	group->gather_until = ended + smaller(ended - began, group->gather_max);
	group->has_leader = false;
	pthread_cond_broadcast(&group->moved);
}

void group_commit_join(struct group_commit *group, struct group_member *member,
		       void (*serve)(struct group_member *first))
{
	*member = (struct group_member){ 0 };
	pthread_mutex_lock(&group->mutex);
	*group->end = member;
	group->end = &member->next;
	group->waiting++;
	while (!member->done) {
		uint64_t now = env_monotonic(env_system());

		if (group->has_leader)
			pthread_cond_wait(&group->moved, &group->mutex);
		else if (group->waiting < group->expected && now < group->gather_until)
			condition_wait(&group->moved, &group->mutex, group->gather_until - now);
		else
			lead(group, serve);
	}
	pthread_mutex_unlock(&group->mutex);
}
