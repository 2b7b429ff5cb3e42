/*
 * The most frequent of any number of names, in bounded memory, after Misra and Gries. A name is sure to be kept if it
 * makes up over 1/RANKING_NAMES of all.
 */
#pragma once

#include "base/json.h"

#define RANKING_NAMES 8192

/* { 0 } is an empty one. */
struct ranking {
	json_t *counts;
	bool overflowed; /* so the counts are too low, until they are taken again */
	bool recounting;
};

int ranking_count(struct ranking *ranking, struct slice name, struct error *err);
/* Keeps the names and zeroes the counts. Given the same names once more, it counts those that it has exactly. */
void ranking_recount(struct ranking *ranking);
/* The most frequent first, each as {KEY: name, "count": count}. NULL if memory runs out. */
json_t *ranking_top(const struct ranking *ranking, const char *key, size_t limit);
void ranking_free(struct ranking *ranking);
