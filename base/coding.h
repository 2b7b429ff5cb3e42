/* Integers as bytes. Disk formats are little-endian; row keys are big-endian, so that they sort. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/buf.h"

#define DEFINE_CODING(order, bits) \
	static inline uint##bits##_t load_##order##bits(const void *from) \
	{ \
		uint##bits##_t value; \
		memcpy(&value, from, sizeof(value)); \
		return order##bits##toh(value); \
	} \
	static inline void save_##order##bits(void *to, uint##bits##_t value) \
	{ \
		value = hto##order##bits(value); \
		memcpy(to, &value, sizeof(value)); \
	} \
	static inline void encode_##order##bits(struct buf *out, uint##bits##_t value) \
	{ \
		value = hto##order##bits(value); \
		buf_append(out, &value, sizeof(value)); \
	}

/* load_le32(from), save_le32(to, value), encode_le32(buf, value), and so on. */
DEFINE_CODING(le, 16)
DEFINE_CODING(le, 32)
DEFINE_CODING(le, 64)
DEFINE_CODING(be, 16)
DEFINE_CODING(be, 32)
DEFINE_CODING(be, 64)

void encode_u8(struct buf *out, uint8_t value);
/* Seven bits a byte, lowest first. */
void encode_varint(struct buf *out, uint64_t value);
/* Its length as a varint, then its bytes. */
void encode_slice(struct buf *out, struct slice value);

/* Reads bytes that may be anything. Past the end it sets `failed` and gives zeros, so a caller checks once. */
struct decoder {
	struct slice rest;
	bool failed;
};

struct slice decode_bytes(struct decoder *in, uint64_t len);
uint8_t decode_u8(struct decoder *in);
uint32_t decode_le32(struct decoder *in);
uint64_t decode_le64(struct decoder *in);
uint64_t decode_varint(struct decoder *in);
struct slice decode_slice(struct decoder *in);

/* XXH3, 64 bits. Seeding it with a block's place catches a block that is whole but misplaced. */
uint64_t checksum(const void *data, size_t len, uint64_t seed);
