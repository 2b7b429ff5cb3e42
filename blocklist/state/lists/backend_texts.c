/* The `exact` backend's set: the text of every entry of a run, in a hash table. */
#include "blocklist/state/lists/set.h"

#include "store/common/key_number.h"
#include "store/common/unique.h"

#define RECORD_HEAD 3
#define PLACE_BITS 44
#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)

struct text_set {
	uint64_t *slots; /* 0, or some bits of a text's hash above the place of its record */
	uint64_t slot_count, seed;
	char *records; /* each a state, a length and the text */
	uint64_t records_len;
	uint64_t slotted_len, waiting; /* the records after so many bytes, and so many, have no slot yet */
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

static int lay_out(void *memory, const struct run_stats *stats, struct error *err)
{
	struct text_set *set = memory;

	set->slots = (void *)((char *)memory + SET_HEAD);
	set->slot_count = slots_for(stats);
	set->records = (char *)(set->slots + set->slot_count);
	/* No record is at 0, so that no slot in use is 0. */
	set->records_len = set->slotted_len = 1;
	/* The seed is secret, so that no feed can crowd its entries into one run of slots. */
	return unique_number(&set->seed, err);
}

/* Gives slots to the records that are waiting, together so that their cache misses overlap. */
static void slot_records(void *memory)
{
	struct text_set *set = memory;
	uint64_t hashes[SET_BATCH], places[SET_BATCH];
	size_t count = set->waiting;

	for (size_t i = 0; i < count; i++) {
		struct slice text = text_at(set, set->slotted_len);

		places[i] = set->slotted_len;
		hashes[i] = hash_of(set, text);
		__builtin_prefetch(&set->slots[first_slot(set, hashes[i])], 1);
		set->slotted_len += RECORD_HEAD + text.len;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t slot = first_slot(set, hashes[i]);

		while (set->slots[slot])
			slot = next_slot(set, slot);
		set->slots[slot] = hashes[i] << PLACE_BITS | places[i];
	}
	set->waiting = 0;
}

static int add_record(void *memory, const struct bulk_item *item, struct error *err)
{
	struct text_set *set = memory;
	char *record = set->records + set->records_len;

	record[0] = (char)item->state;
	save_le16(record + 1, (uint16_t)item->text.len);
	memcpy(record + RECORD_HEAD, item->text.data, item->text.len);
	set->records_len += RECORD_HEAD + item->text.len;
	if (++set->waiting == SET_BATCH)
		slot_records(set);
	return 0;
}

static enum key_state find(const struct text_set *set, struct slice text, uint64_t hash)
{
	for (uint64_t slot = first_slot(set, hash); set->slots[slot]; slot = next_slot(set, slot)) {
		uint64_t place = set->slots[slot] ^ hash << PLACE_BITS;

		if (place <= PLACE_MASK && slice_equal(text_at(set, place), text))
			return (enum key_state)set->records[place];
	}
	return KEY_ABSENT;
}

static void get(const void *memory, const struct slice *texts, const struct key128 *keys, size_t count,
		enum key_state *states)
{
	const struct text_set *set = memory;
	uint64_t hashes[SET_BATCH];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(set, texts[i]);
		__builtin_prefetch(&set->slots[first_slot(set, hashes[i])]);
	}
	for (size_t i = 0; i < count; i++)
		if (states[i] == KEY_ABSENT)
			states[i] = find(set, texts[i], hashes[i]);
}

const struct set_type text_set_type = { true, text_set_memory, lay_out, add_record, slot_records, get };
