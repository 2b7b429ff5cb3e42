/* How a feed's false-positive rate is shared among its runs. */
#pragma once

#include <stddef.h>

/* The most runs that a feed has. */
#define RUNS_MAX 9

/* The rate of the run at that height, such that those of all runs add up to no more than the list's. */
static inline double runs_rate(double list_rate, size_t height)
{
	const double bottom_share = 0.96;

	return list_rate * (height ? (1 - bottom_share) / (RUNS_MAX - 1) : bottom_share);
}
