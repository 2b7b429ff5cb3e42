/* The `exact` backend's set: the text of every entry in force, in a hash table. */
#include "blocklist/lists/set.h"

#include "store/bulk/number.h"
#include "store/bulk/stop.h"
#include "store/unique.h"

#define RECORD_HEAD 3
#define PLACE_BITS 44
#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)

struct text_set {
	uint64_t *slots; /* 0, or some bits of a text's hash above the place of its record */
	uint64_t slot_count, seed;
	char *records; /* each a mark, a length and the text */
	uint64_t records_len;
};

static uint64_t slots_for(const struct run_stats *stats)
{
	return stats->keys * 2 + 1;
}

static uint64_t text_set_memory(const struct run_stats *stats)
{
	return slots_for(stats) * sizeof(uint64_t) + 1 + stats->keys * RECORD_HEAD + stats->text_bytes;
}

static uint64_t hash_of(const struct text_set *set, struct slice text)
{
	return checksum(text.data, text.len, set->seed);
}

static uint64_t first_slot(const struct text_set *set, uint64_t hash)
{
	return (uint64_t)((uint128)hash * set->slot_count >> 64);
}

static uint64_t next_slot(const struct text_set *set, uint64_t slot)
{
	return slot + 1 == set->slot_count ? 0 : slot + 1;
}

static struct slice text_at(const struct text_set *set, uint64_t place)
{
	return slice_make(set->records + place + RECORD_HEAD, load_le16(set->records + place + 1));
}

static int add_record(void *context, const struct bulk_item *item, struct error *err)
{
	struct text_set *set = context;
	char *record = set->records + set->records_len;

	if (!item->text.len)
		return error_code(err, EINVAL, "the feed was stored without its text; load it again");
	record[0] = (char)item->mark;
	save_le16(record + 1, (uint16_t)item->text.len);
	memcpy(record + RECORD_HEAD, item->text.data, item->text.len);
	set->records_len += RECORD_HEAD + item->text.len;
	return 0;
}

/* Gives slots to a batch of the records from `place`, and returns the place of the next. */
static uint64_t slot_records(struct text_set *set, uint64_t place)
{
	uint64_t hashes[SET_BATCH], places[SET_BATCH];
	size_t count = 0;

	for (; count < SET_BATCH && place < set->records_len; count++) {
		struct slice text = text_at(set, place);

		places[count] = place;
		hashes[count] = hash_of(set, text);
		__builtin_prefetch(&set->slots[first_slot(set, hashes[count])], 1);
		place += RECORD_HEAD + text.len;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t slot = first_slot(set, hashes[i]);

		while (set->slots[slot])
			slot = next_slot(set, slot);
		set->slots[slot] = hashes[i] << PLACE_BITS | places[i];
	}
	return place;
}

static int fill(void *memory, struct bulk *bulk, const atomic_bool *stop, struct error *err)
{
	struct text_set *set = memory;
	struct run_stats stats;

	bulk_get_stats(bulk, &stats);
	/* The seed is secret, so that no feed can crowd its entries into one run of slots. */
	if (unique_number(&set->seed, err) < 0)
		return -1;
	set->slots = (void *)((char *)memory + SET_HEAD);
	set->slot_count = slots_for(&stats);
	set->records = (char *)(set->slots + set->slot_count);
	/* No record is at 0, so that no slot in use is 0. */
	set->records_len = 1;

	int result = bulk_visit(bulk, stop, add_record, set, err);

	for (uint64_t place = 1; result == 0 && place < set->records_len; result = stop_check(stop, err))
		place = slot_records(set, place);
	return result;
}

static enum mark find(const struct text_set *set, struct slice text, uint64_t hash)
{
	for (uint64_t slot = first_slot(set, hash); set->slots[slot]; slot = next_slot(set, slot)) {
		uint64_t place = set->slots[slot] ^ hash << PLACE_BITS;

		if (place <= PLACE_MASK && slice_equal(text_at(set, place), text))
			return (enum mark)set->records[place];
	}
	return MARK_ABSENT;
}

static void get(const void *memory, const struct slice *texts, const struct key128 *keys, size_t count,
		enum mark *marks_r)
{
	const struct text_set *set = memory;
	uint64_t hashes[SET_BATCH];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(set, texts[i]);
		__builtin_prefetch(&set->slots[first_slot(set, hashes[i])]);
	}
	for (size_t i = 0; i < count; i++)
		marks_r[i] = find(set, texts[i], hashes[i]);
}

const struct set_type text_set_type = { true, text_set_memory, fill, get };
