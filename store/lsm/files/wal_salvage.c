#include "store/lsm/files/wal_salvage.h"

#include "store/lsm/files/wal_format.h"

/* No two WALs hold so many changes. It spares most bytes the test of a checksum. */
#define SEQUENCE_REACH (UINT64_C(1) << 32)

struct salvage {
	struct slice content;
	uint64_t number, synced;
	uint64_t at, chain, sequence; /* after the last sound record */
};

static struct slice rest_at(const struct salvage *salvage, uint64_t at)
{
	return slice_skip(salvage->content, at < salvage->content.len ? at : salvage->content.len);
}

/* How much was synced, or 0 if no sync point is left to say. */
static uint64_t find_synced(const struct salvage *salvage)
{
	uint64_t synced = 0;

	for (size_t at = SIGNATURE_BYTES; at + SYNC_POINT_BYTES <= salvage->content.len; at++) {
		bool in_header = at == SIGNATURE_BYTES || at == SIGNATURE_BYTES + SYNC_POINT_BYTES;

		if (in_header || sync_point_is_at(salvage->number, rest_at(salvage, at), at)) {
			uint64_t marked = sync_point_read(salvage->number, salvage->content.data + at);

			synced = marked > synced ? marked : synced;
		}
	}
	return synced;
}

/*
 * A record's checksum is seeded with that of the one before, which lies just ahead of it or of a sync point. If the
 * damage is in that very checksum, the seed is what it should have been.
 */
static struct slice find_next(const struct salvage *salvage, struct slice broken, struct wal_record *record_r)
{
	uint64_t unbroken = checksum(broken.data, broken.len, salvage->chain);

	for (uint64_t at = salvage->at + 1; at < salvage->synced && at < salvage->content.len; at++) {
		struct slice covered = wal_record_parse(rest_at(salvage, at), record_r);

		if (!covered.len || record_r->sequence - salvage->sequence > SEQUENCE_REACH)
			continue;

		const char *before = covered.data - RECORD_CHECKSUM_BYTES;
		const uint64_t seeds[] = { load_le64(before), load_le64(before - SYNC_POINT_BYTES), unbroken,
					   salvage->chain };

		for (size_t i = 0; i < COUNT_OF(seeds); i++)
			if (wal_record_is_sound(covered, seeds[i]))
				return covered;
	}
	return slice_of("");
}

static bool take_record(struct salvage *salvage, struct wal_record *record_r)
{
	struct slice rest = rest_at(salvage, salvage->at);

	if (sync_point_is_at(salvage->number, rest, salvage->at))
		rest = slice_skip(rest, SYNC_POINT_BYTES);

	struct slice covered = wal_record_parse(rest, record_r);

	if (!wal_record_is_sound(covered, salvage->chain))
		covered = find_next(salvage, covered, record_r);
	if (!covered.len)
		return false;
	salvage->at = (uint64_t)(covered.data - salvage->content.data) + covered.len + RECORD_CHECKSUM_BYTES;
	salvage->chain = load_le64(covered.data + covered.len);
	salvage->sequence = record_r->sequence;
	return true;
}

int wal_salvage(struct slice content, uint64_t number, uint64_t sequence,
		int (*apply)(void *context, const struct wal_record *record, struct error *err), void *context,
		struct error *err)
{
	struct salvage salvage = { content, number, 0, WAL_HEADER_BYTES, number, sequence };
	struct wal_record record;

	salvage.synced = find_synced(&salvage);
	if (!salvage.synced)
		salvage.synced = UINT64_MAX;
	while (take_record(&salvage, &record))
		if (apply(context, &record, err) < 0)
			return -1;
	return salvage.at < salvage.synced;
}
