/*
 * A block of sorted keys. Each is kept as its distance from the first: the low bytes at a fixed width, and what is
 * above them in unary (Elias-Fano coding), so the leading bits that neighbours share cost about two bits in all.
 */
#pragma once

#include "store/bulk/bulk.h"
#include "store/common/key_number.h"

#define KEY_BLOCK_MAX_KEYS 4096
#define CHECKSUM_BYTES 8

/* Distinct keys in order, each with its state and, unless `texts` is NULL, its text. */
struct sorted_keys {
	struct key128 *keys;
	uint8_t *states;
	struct slice *texts;
	size_t count;
};

struct key_block_shape {
	uint16_t count;
	uint8_t width; /* of each key's low bytes */
	uint8_t state; /* of every key; KEY_ABSENT if they differ */
	uint16_t words; /* in the unary part */
};

struct key_block_plan {
	struct key_block_shape shape;
	uint32_t size;
};

/* Plans a block of about `size` bytes that begins with the key at `start`. */
struct key_block_plan key_block_plan(const struct sorted_keys *sorted, size_t start, uint32_t size);
/* Writes the plan's bytes, all but the checksum at their end. */
void key_block_encode(const struct sorted_keys *sorted, size_t start, struct key_block_plan plan, char *out);

/* A view of an encoded block, with a place in it for key_block_next(). */
struct key_block {
	struct key_block_shape shape;
	uint128 first;
	const char *lows, *unary, *states;
	struct decoder texts;
	bool has_texts;
	uint32_t index, bit;
};

/* Takes the bytes with their checksum, which the caller has tested. False if they cannot be a block. */
bool key_block_open(struct key_block *block, struct slice bytes, struct key128 first, bool has_texts);
/* The key's state, KEY_ABSENT if it is not there, or -1 if the block is malformed. */
int key_block_find(const struct key_block *block, struct key128 key);
/* Returns 1 for an item, 0 at the end, -1 if the block is malformed. */
int key_block_next(struct key_block *block, struct bulk_item *item_r);
