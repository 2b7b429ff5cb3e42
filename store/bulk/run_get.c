/* Looking keys up in one run: the filter, then the index, then one block. */
#include <stdlib.h>

#include "store/bulk/run_parts.h"

struct counts {
	uint64_t probes, hits, false_positives, block_reads;
};

/* The table whose range holds the key, or NULL. */
static inline struct run_table *find_table(const struct run *run, struct key128 key)
{
	size_t low = run->guide[key.high >> run->guide_shift];

	if (key.high > run->tables[low].first.high && key.high < run->tables[low].last.high)
		return &run->tables[low];
	if (key128_less(run->tables[low].last, key)) {
		for (size_t high = run->contents.count; low < high;) {
			size_t middle = low + (high - low) / 2;

			if (key128_less(run->tables[middle].last, key))
				low = middle + 1;
			else
				high = middle;
		}
	}
	return low == run->contents.count || key128_less(key, run->tables[low].first) ? NULL : &run->tables[low];
}

/* Threads that find no index each read one and the first is kept, so that none waits for another's I/O. */
static const char *get_index(const struct run *run, struct run_table *table, struct error *err)
{
	char *kept = atomic_load_explicit(&table->index, memory_order_acquire), *index;

	if (kept)
		return kept;
	if (run_read_index(run, table->entry, &index, err) < 0)
		return NULL;
	if (atomic_compare_exchange_strong(&table->index, &kept, index))
		return index;
	free(index);
	return kept;
}

static bool starts_by(const char *index, size_t block, struct key128 key)
{
	return key_number(key128_load(index + block * INDEX_ENTRY_BYTES)) <= key_number(key);
}

static size_t expected_block(const struct run_table *table, struct key128 key)
{
	return (size_t)((uint128)stretch_key(&table->stretch, key).high * table->entry->blocks >> 64);
}

/* Uniform keys are near where they would be expected, so the search starts there and widens until it has the key. */
static struct block_place find_block(const struct run_table *table, const char *index, struct key128 key)
{
	size_t blocks = table->entry->blocks, low = expected_block(table, key), high = low + 1;

	for (size_t step = 1; !starts_by(index, low, key); step *= 2) {
		high = low;
		low -= smaller(step, low);
	}
	for (size_t step = 1; high < blocks && starts_by(index, high, key); step *= 2) {
		low = high;
		high = smaller(high + step, blocks);
	}
	for (size_t count = high - low; count > 1; count -= count / 2)
		low += starts_by(index, low + count / 2, key) ? count / 2 : 0;
	return run_block_place(table->entry, index, low);
}

static int read_block(const struct run *run, struct block_place place, struct cache_block **held_r, struct error *err)
{
	if (cache_block_create(place.size, held_r, err) < 0)
		return -1;

	char *bytes = cache_block_data(*held_r);
	int result = file_read(run->file, bytes, place.size, place.offset, err);

	if (result == 0 && !piece_is_sound(bytes, place.size, run->contents.id, place.offset))
		result = run_damage(run, err, "block", place.offset);
	if (result < 0)
		cache_release(held_r);
	else if (run->cache)
		cache_offer(run->cache, run->cache_owner, place.offset, *held_r);
	return result;
}

/* As key_block_find(), and appends the text. */
static int find_with_text(struct key_block *block, struct key128 key, struct buf *text)
{
	struct bulk_item item;
	int found;

	while ((found = key_block_next(block, &item)) > 0 && key128_less(item.key, key))
		;
	if (found <= 0 || !key128_equal(item.key, key))
		return found < 0 ? -1 : KEY_ABSENT;
	buf_append_slice(text, item.text);
	return (int)item.state;
}

/* Returns the key's state, or -1. `text` may be NULL. */
static int ask_table(const struct run *run, struct run_table *table, struct key128 key, struct buf *text,
		     struct counts *counts, struct error *err)
{
	const char *index = get_index(run, table, err);

	if (!index)
		return -1;

	struct block_place place = find_block(table, index, key);
	struct cache_block *held = run->cache ? cache_find(run->cache, run->cache_owner, place.offset) : NULL;
	struct key_block block;
	int state = -1;

	if (!held) {
		counts->block_reads++;
		if (read_block(run, place, &held, err) < 0)
			return -1;
	}
	if (key_block_open(&block, slice_make(cache_block_data(held), place.size), place.first,
			   run->contents.has_texts))
		state = text ? find_with_text(&block, key, text) : key_block_find(&block, key);
	cache_release(&held);
	return state < 0 ? run_damage(run, err, "block", place.offset) : state;
}

/* A key that has to be looked for in a table. */
struct candidate {
	struct run_table *table;
	size_t at;
	bool filtered;
};

/* Lists those of the undecided keys that are within a table's range, and that its filter does not turn away. */
static size_t sift(const struct run *run, const struct key128 *keys, size_t count, const enum key_state *states,
		   struct counts *counts, struct candidate *candidates_r)
{
	const union table_filter *filters[FILTER_BATCH];
	struct key128 stretched[FILTER_BATCH];
	uint16_t places[FILTER_BATCH];
	bool maybe[FILTER_BATCH];
	size_t probes = 0, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct run_table *table = states[i] == KEY_ABSENT ? find_table(run, keys[i]) : NULL;

		if (table && atomic_load_explicit(&table->warm, memory_order_acquire)) {
			filters[probes] = &table->filter;
			stretched[probes] = stretch_key(&table->stretch, keys[i]);
			places[probes++] = (uint16_t)i;
		} else if (table) {
			candidates_r[kept++] = (struct candidate){ table, i, false };
		}
	}
	if (probes)
		run->filter_type->probe(filters, stretched, probes, maybe);
	counts->probes += probes;
	for (const bool *hit = maybe; (hit = memchr(hit, 1, (size_t)(maybe + probes - hit))); hit++) {
		// cppcheck-suppress uninitvar ; there is a place for each probe
		size_t at = places[hit - maybe];
		struct run_table *table = find_table(run, keys[at]);
		const char *index = atomic_load_explicit(&table->index, memory_order_relaxed);

		if (index)
			__builtin_prefetch(index + expected_block(table, keys[at]) * INDEX_ENTRY_BYTES);
		candidates_r[kept++] = (struct candidate){ table, at, true };
	}
	return kept;
}

static int get_batch(const struct run *run, const struct key128 *keys, size_t count, enum key_state *states,
		     struct counts *counts, struct error *err)
{
	struct candidate candidates[FILTER_BATCH];
	size_t kept = sift(run, keys, count, states, counts, candidates);

	for (const struct candidate *next = candidates; next < candidates + kept; next++) {
		int state = ask_table(run, next->table, keys[next->at], NULL, counts, err);

		counts->hits += next->filtered;
		if (state < 0)
			return -1;
		counts->false_positives += next->filtered && state == KEY_ABSENT;
		states[next->at] = (enum key_state)state;
	}
	return 0;
}

int run_get(struct run *run, const struct key128 *keys, size_t count, enum key_state *states, struct error *err)
{
	struct counts counts = { 0 };
	int result = 0;

	for (size_t at = 0; result == 0 && run->contents.count && at < count; at += FILTER_BATCH)
		result = get_batch(run, keys + at, smaller(count - at, FILTER_BATCH), states + at, &counts, err);
	if (run->counters) {
		counter_add(&run->counters->filter_probes, counts.probes);
		counter_add(&run->counters->filter_hits, counts.hits);
		counter_add(&run->counters->false_positives, counts.false_positives);
		counter_add(&run->counters->block_reads, counts.block_reads);
	}
	return result < 0 ? error_name_repair(err) : 0;
}

int run_get_text(struct run *run, struct key128 key, struct buf *text, struct error *err)
{
	struct counts counts = { 0 };
	struct candidate candidate;

	if (!run->contents.count || !sift(run, &key, 1, &(enum key_state){ KEY_ABSENT }, &counts, &candidate))
		return KEY_ABSENT;

	int state = ask_table(run, candidate.table, key, text, &counts, err);

	if (run->counters)
		counter_add(&run->counters->block_reads, counts.block_reads);
	return state < 0 || buf_check(text, err) < 0 ? error_name_repair(err) : state;
}
