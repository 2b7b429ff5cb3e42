#include "base/group.h"

void group_init(struct group *group)
{
	*group = (struct group){ .end = &group->first };
	pthread_mutex_init(&group->mutex, NULL);
	pthread_cond_init(&group->moved, NULL);
}

/* Called, and returns, with the mutex held. */
static void lead(struct group *group, void (*serve)(struct group_member *first))
{
	struct group_member *first = group->first;

	group->first = NULL;
	group->end = &group->first;
	group->has_leader = true;
	pthread_mutex_unlock(&group->mutex);
	serve(first);
	pthread_mutex_lock(&group->mutex);
	for (struct group_member *member = first; member; member = member->next)
		member->done = true;
	group->has_leader = false;
	pthread_cond_broadcast(&group->moved);
}

void group_join(struct group *group, struct group_member *member, void (*serve)(struct group_member *first))
{
	*member = (struct group_member){ 0 };
	pthread_mutex_lock(&group->mutex);
	*group->end = member;
	group->end = &member->next;
	while (!member->done && group->has_leader)
		pthread_cond_wait(&group->moved, &group->mutex);
	if (!member->done)
		lead(group, serve);
	pthread_mutex_unlock(&group->mutex);
}
