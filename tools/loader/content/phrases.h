/* Causes that are put into words at run time, kept for as long as the skips that name them. Safe from many threads. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#define PHRASES_MAX 32

/* { 0 } is empty. */
struct phrases {
	pthread_mutex_t mutex;
	size_t count;
	char texts[PHRASES_MAX][200];
};

/* Equal words give the same pointer. Without room, or with NULL for `phrases`, it gives a general phrase. */
const char *phrases_keep(struct phrases *phrases, const char *words);
