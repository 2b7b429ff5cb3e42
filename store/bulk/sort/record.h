/*
 * A key while it waits to be sorted. Its partition knows its three leading bits, so they are shifted out to make room
 * for the set of marks that it came with. Where text is kept, a length of two bytes and the text follow.
 */
#pragma once

#include "store/bulk/number.h"
#include "store/bulk/run.h"

#define RECORD_MARK_BITS 3
#define RECORD_MARKS ((UINT64_C(1) << RECORD_MARK_BITS) - 1)

static inline struct key128 record_make(struct key128 key, enum mark mark)
{
	return number_key(key_number(key) << RECORD_MARK_BITS | 1U << (mark - MARK_LISTED));
}

static inline struct key128 record_key(struct key128 record, uint64_t leading_bits)
{
	struct key128 key = number_key(key_number(record) >> RECORD_MARK_BITS);

	key.high |= leading_bits << (64 - RECORD_MARK_BITS);
	return key;
}

static inline bool record_same_key(struct key128 a, struct key128 b)
{
	return a.high == b.high && (a.low ^ b.low) <= RECORD_MARKS;
}

static inline enum mark greatest_mark(uint64_t marks)
{
	return (enum mark)(64 - __builtin_clzll(marks));
}

/* Takes the next record off a chunk's bytes. `text_r` is NULL unless text is kept. */
static inline struct key128 record_take(struct slice *rest, struct slice *text_r)
{
	struct key128 record;
	size_t size = sizeof(record);

	memcpy(&record, rest->data, size);
	if (text_r) {
		*text_r = slice_make(rest->data + size + sizeof(uint16_t), load_le16(rest->data + size));
		size += sizeof(uint16_t) + text_r->len;
	}
	*rest = slice_skip(*rest, size);
	return record;
}
