/* A uniformly random 128-bit key: a digest's first 16 bytes, read big-endian, or a hash. */
#pragma once

#include "base/coding.h"

struct key128 {
	uint64_t high, low;
};

static inline struct key128 key128_load(const void *bytes)
{
	return (struct key128){ load_be64(bytes), load_be64((const char *)bytes + 8) };
}

static inline void key128_save(void *bytes, struct key128 key)
{
	save_be64(bytes, key.high);
	save_be64((char *)bytes + 8, key.low);
}

static inline bool key128_equal(struct key128 a, struct key128 b)
{
	return a.high == b.high && a.low == b.low;
}

static inline bool key128_less(struct key128 a, struct key128 b)
{
	return a.high < b.high || (a.high == b.high && a.low < b.low);
}
