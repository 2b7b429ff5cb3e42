#include "store/bulk/build/sorter.h"

#include "store/bulk/stop.h"

#define KEY_BITS 128

/* The workspace, laid out for one table. */
struct table_work {
	const struct sorter *sorter;
	struct sorted_keys table;
	struct key128 *sorted;
	struct radix_counts *counts;
	size_t gathered; /* records after the table's keys */
	char *chunks; /* where text is kept, the records as they came */
	size_t chunks_len;
};

uint64_t sorter_need(const struct sorter *sorter, struct partition_size size)
{
	return size.records * sorter->record_cost + (sorter->options->keep_text ? size.bytes : 0);
}

static struct partition_size group_size(const struct division *division, size_t start, size_t end)
{
	struct partition_size total = { 0 };

	for (size_t i = start; i < end; i++) {
		struct partition_size size = partition_size(division->partitions, i);

		total.records += size.records;
		total.bytes += size.bytes;
	}
	return total;
}

size_t sorter_group_end(const struct sorter *sorter, const struct division *division, size_t start)
{
	struct partition_size total = partition_size(division->partitions, start);
	size_t end = start + 1;

	for (; end >> division->bits == 0; end++) {
		struct partition_size size = partition_size(division->partitions, end);

		total.records += size.records;
		total.bytes += size.bytes;
		if (total.records > SMALL_TABLE_KEYS || sorter_need(sorter, total) > sorter->memory)
			break;
	}
	return end;
}

void sorter_free(struct sorter *sorter)
{
	region_free(&sorter->workspace);
	table_buffers_free(&sorter->buffers);
}

static uint64_t leading_bits(const struct division *division, size_t index)
{
	return division->known ? division->leading_bits : index >> (division->bits - RECORD_STATE_BITS);
}

static int lay_out(struct sorter *sorter, struct partition_size size, struct table_work *work_r, struct error *err)
{
	bool texts = sorter->options->keep_text;
	size_t count = size.records;
	size_t bytes = sizeof(struct radix_counts) + count * (2 * sizeof(struct key128) + 1) +
		       (texts ? count * sizeof(struct slice) + size.bytes : 0);

	if (region_reserve(&sorter->workspace, bytes, err) < 0)
		return -1;

	struct radix_counts *counts = sorter->workspace.data;
	struct key128 *keys = (struct key128 *)(counts + 1);
	struct slice *slices = (struct slice *)(keys + 2 * count);
	uint8_t *states = (uint8_t *)(slices + (texts ? count : 0));

	*work_r = (struct table_work){
		.sorter = sorter,
		.table = { keys, states, texts ? slices : NULL },
		.sorted = keys + count,
		.counts = counts,
		.chunks = (char *)states + count,
	};
	return 0;
}

static int gather(void *context, struct slice records, struct error *err)
{
	struct table_work *work = context;
	struct key128 *keys = work->table.keys + work->table.count;
	struct slice text;

	if (work->table.texts) {
		memcpy(work->chunks + work->chunks_len, records.data, records.len);
		work->chunks_len += records.len;
		while (records.len)
			keys[work->gathered++] = record_take(&records, &text);
	} else {
		memcpy(keys + work->gathered, records.data, records.len);
		work->gathered += records.len / sizeof(*keys);
	}
	return stop_check(work->sorter->options->stop, err);
}

/* Appends each sorted key once to the table, with its greatest state. Returns how many had several. */
static uint64_t keep_distinct(struct table_work *work, uint64_t leading)
{
	const struct key128 *record = work->sorted, *end = record + work->gathered;
	struct key128 *keys = work->table.keys;
	uint8_t *kept_states = work->table.states;
	size_t count = work->table.count;
	uint64_t conflicts = 0;

	while (record < end) {
		struct key128 first = *record++;
		uint64_t states = first.low & RECORD_STATES;

		for (; record < end && record_same_key(first, *record); record++)
			states |= record->low & RECORD_STATES;
		conflicts += (states & (states - 1)) != 0;
		keys[count] = record_key(first, leading);
		kept_states[count++] = (uint8_t)greatest_state(states);
	}
	work->table.count = count;
	return conflicts;
}

/* Cuts the span of some sorted keys into no more buckets than there are keys. */
struct guide {
	uint64_t least;
	unsigned shift;
	size_t *starts; /* the place of each bucket's first key, and then the end */
};

static size_t bucket_of(const struct guide *guide, struct key128 key)
{
	return (size_t)((key.high - guide->least) >> guide->shift);
}

static struct guide make_guide(const struct sorted_keys *table, size_t start, size_t *space)
{
	struct guide guide = { table->keys[start].high, 0, space };
	size_t filled = 0;

	while (guide.shift < 63 && bucket_of(&guide, table->keys[table->count - 1]) >= table->count - start)
		guide.shift++;
	for (size_t at = start; at < table->count; at++)
		while (filled <= bucket_of(&guide, table->keys[at]))
			space[filled++] = at;
	space[filled] = table->count;
	return guide;
}

/* Texts are not carried through the sort: each finds its key afterwards, among those from `start`. */
static void attach_texts(struct table_work *work, size_t start, struct slice records, uint64_t leading)
{
	if (!records.len)
		return;

	const struct sorted_keys *table = &work->table;
	const struct guide guide = make_guide(table, start, (size_t *)work->sorted);

	while (records.len) {
		struct slice text;
		struct key128 key = record_key(record_take(&records, &text), leading);
		size_t bucket = bucket_of(&guide, key), at = guide.starts[bucket];

		for (size_t count = guide.starts[bucket + 1] - at; count > 1; count -= count / 2)
			at += key_number(table->keys[at + count / 2]) <= key_number(key) ? count / 2 : 0;
		table->texts[at] = text;
	}
}

static int write_table(struct sorter *sorter, const struct division *division, size_t start, size_t end,
		       struct error *err)
{
	struct table_work work;

	if (lay_out(sorter, group_size(division, start, end), &work, err) < 0)
		return -1;
	for (size_t i = start; i < end; i++) {
		size_t keys_before = work.table.count, chunks_before = work.chunks_len;

		work.gathered = 0;
		if (partition_drain(division->partitions, i, gather, &work, err) < 0)
			return -1;
		radix_sort(work.table.keys + keys_before, work.sorted, work.gathered, work.counts);
		sorter->conflicts += keep_distinct(&work, leading_bits(division, i));
		attach_texts(&work, keys_before,
			     slice_make(work.chunks + chunks_before, work.chunks_len - chunks_before),
			     leading_bits(division, i));
		if (sorter->options->progress)
			counter_add(sorter->options->progress, work.gathered);
	}
	sorter->keys += work.table.count;
	return run_writer_add(sorter->writer, &work.table, &sorter->buffers, err);
}

/* A partition being divided again. */
struct split {
	const struct sorter *sorter;
	struct division parts;
	uint128 in_any, in_all; /* the bits set in any record, and in every one */
};

static int redistribute(void *context, struct slice records, struct error *err)
{
	struct split *split = context;
	const struct division *parts = &split->parts;

	while (records.len) {
		struct slice text = { 0 };
		struct key128 record = record_take(&records, split->sorter->options->keep_text ? &text : NULL);
		uint128 number = key_number(record);
		size_t index = (size_t)(number << (parts->known - RECORD_STATE_BITS) >> (KEY_BITS - parts->bits));

		split->in_any |= number;
		split->in_all &= number;
		if (partitions_add_record(parts->partitions, index, record, text, err) < 0)
			return -1;
	}
	return stop_check(split->sorter->options->stop, err);
}

/* If every record fell in one part, the next division starts where they differ, however far down that is. */
static void skip_shared_bits(struct split *split)
{
	struct key128 differing = number_key((split->in_any ^ split->in_all) | RECORD_STATES);
	unsigned shared = RECORD_STATE_BITS + (unsigned)(differing.high ? __builtin_clzll(differing.high)
									: 64 + __builtin_clzll(differing.low));

	split->parts.known = (unsigned)larger(split->parts.known, shared - smaller(shared, split->parts.bits));
}

static int write_parts(struct sorter *sorter, struct split *split, struct error *err)
{
	partitions_seal(split->parts.partitions);
	skip_shared_bits(split);
	if (partitions_evict(split->parts.partitions, err) < 0)
		return -1;
	for (size_t start = 0, end; start >> split->parts.bits == 0; start = end) {
		end = sorter_group_end(sorter, &split->parts, start);
		if (sorter_write(sorter, &split->parts, start, end, err) < 0)
			return -1;
	}
	return 0;
}

/* This ends: once all of a key's bits are known, its copies fold into one record. */
static int divide_again(struct sorter *sorter, const struct division *division, size_t index, struct error *err)
{
	uint64_t need = sorter_need(sorter, partition_size(division->partitions, index));
	unsigned known = division->known + division->bits;
	unsigned bits = (unsigned)smaller(smaller(bits_for(need / sorter->memory + 1) + 1, KEY_BITS - known),
					  partitions_bits_within(sorter->memory, 1));
	char prefix[PATH_MAX];
	struct partition_options options = { sorter->env, prefix, sorter->memory, 1, bits, sorter->options->keep_text };
	struct split split = { sorter, { NULL, prefix, known, bits, leading_bits(division, index) }, 0, ~(uint128)0 };

	sorter_free(sorter);

	bool failed = path_format(prefix, err, "%s%02zx", division->prefix, index) < 0 ||
		      partitions_create(&options, &split.parts.partitions, err) < 0 ||
		      partition_drain(division->partitions, index, redistribute, &split, err) < 0 ||
		      write_parts(sorter, &split, err) < 0;

	partitions_destroy(&split.parts.partitions);
	return failed ? -1 : 0;
}

int sorter_write(struct sorter *sorter, const struct division *division, size_t start, size_t end, struct error *err)
{
	struct partition_size size = group_size(division, start, end);

	if (size.records > 1 && sorter_need(sorter, size) > sorter->memory)
		return divide_again(sorter, division, start, err);
	return size.records ? write_table(sorter, division, start, end, err) : 0;
}
