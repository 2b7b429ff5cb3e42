/* A radix sort of 128-bit keys: quickest on uniform ones, and never quadratic on any. */
#pragma once

#include "store/common/key128.h"

#define RADIX_MAX_BITS 16

struct radix_counts {
	uint32_t of_digit[1 << RADIX_MAX_BITS];
};

/* Leaves fewer than 2^32 keys in `sorted_r`, and rubbish in `keys`. */
void radix_sort(struct key128 *keys, struct key128 *sorted_r, size_t count, struct radix_counts *counts);
