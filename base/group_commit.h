/* Group commit: threads queue up, and one of them does the work of all that wait, so that they share one sync. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The start of the caller's own struct. */
struct group_member {
	struct group_member *next;
	bool done;
};

struct group_commit {
	pthread_mutex_t mutex;
	pthread_cond_t moved;
	struct group_member *first, **end;
	bool has_leader;
	/* Those just served tend to come straight back. Without a short wait for them, two halves would take turns. */
	size_t waiting, expected;
	uint64_t gather_max, gather_until;
};

/* `gather_max` bounds that wait, in microseconds. */
void group_commit_init(struct group_commit *group, uint64_t gather_max);

/* Returns once `serve` has been given the member, here or in another thread, in a chain in order of arrival. */
void group_commit_join(struct group_commit *group, struct group_member *member,
		       void (*serve)(struct group_member *first));
