/*
 * A key while it waits to be sorted. Its partition knows its three leading bits, so they are shifted out to make room
 * for the set of states that it came with. Where text is kept, a length of two bytes and the text follow.
 */
#pragma once

#include "store/bulk/run.h"
#include "store/common/key_number.h"

#define RECORD_STATE_BITS 3
#define RECORD_STATES ((UINT64_C(1) << RECORD_STATE_BITS) - 1)

static inline struct key128 record_make(struct key128 key, enum key_state state)
{
	return number_key(key_number(key) << RECORD_STATE_BITS | 1U << (state - KEY_LISTED));
}

static inline struct key128 record_key(struct key128 record, uint64_t leading_bits)
{
	struct key128 key = number_key(key_number(record) >> RECORD_STATE_BITS);

	key.high |= leading_bits << (64 - RECORD_STATE_BITS);
	return key;
}

static inline bool record_same_key(struct key128 a, struct key128 b)
{
	return a.high == b.high && (a.low ^ b.low) <= RECORD_STATES;
}

static inline enum key_state greatest_state(uint64_t states)
{
	return (enum key_state)(64 - __builtin_clzll(states));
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
