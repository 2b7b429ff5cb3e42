/* What the WAL's writer, its replay and its salvage share. See docs/formats/wal.md. */
#pragma once

#include "store/lsm/files/layout.h"
#include "store/lsm/files/wal.h"

#define SYNC_POINT_BYTES 16
#define WAL_HEADER_BYTES (SIGNATURE_BYTES + 2 * SYNC_POINT_BYTES)
#define RECORD_CHECKSUM_BYTES 8

/* The length that a sync point of that WAL vouches for, or 0 if it is none. */
static inline uint64_t sync_point_read(uint64_t wal_number, const char *sync_point)
{
	return load_le64(sync_point + 8) == checksum(sync_point, 8, wal_number) ? load_le64(sync_point) : 0;
}

/* Whether the bytes, which lie at that offset, begin with the sync point for it. */
static inline bool sync_point_is_at(uint64_t wal_number, struct slice rest, uint64_t offset)
{
	return rest.len >= SYNC_POINT_BYTES && load_le64(rest.data) == offset && sync_point_read(wal_number, rest.data);
}

/* Unchecked. Gives the bytes that the record's checksum covers and follows, or none if they cannot be a record. */
static inline struct slice wal_record_parse(struct slice rest, struct wal_record *record_r)
{
	struct decoder in = { rest };
	uint32_t len = decode_le32(&in);

	record_r->sequence = decode_le64(&in);
	record_r->timestamp = decode_le64(&in);
	record_r->changes = decode_bytes(&in, len);
	return slice_make(rest.data,
			  in.failed || !len || in.rest.len < RECORD_CHECKSUM_BYTES ? 0 : rest.len - in.rest.len);
}

static inline bool wal_record_is_sound(struct slice covered, uint64_t chain)
{
	return covered.len && load_le64(covered.data + covered.len) == checksum(covered.data, covered.len, chain);
}
