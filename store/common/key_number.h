/* Keys as 128-bit numbers. */
#pragma once

#include "store/common/key128.h"

typedef unsigned __int128 uint128;

static inline uint128 key_number(struct key128 key)
{
	return (uint128)key.high << 64 | key.low;
}

static inline struct key128 number_key(uint128 number)
{
	return (struct key128){ (uint64_t)(number >> 64), (uint64_t)number };
}

/* The least `bits` for which 2^bits is at least `count`. */
static inline unsigned bits_for(uint64_t count)
{
	return count > 1 ? 64 - (unsigned)__builtin_clzll(count - 1) : 0;
}
