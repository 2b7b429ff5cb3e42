#include "tests/store/rigs/model.h"

#include <stdio.h>

#include "tests/support/unit.h"

/* Tiny, so that a short workload fills many blocks and tables. The rigs act on whole seconds, and nothing expires then.
 */
const struct family_options model_families[MODEL_FAMILIES] = {
	[PLAIN] = { "plain", 256, 2 * KIB, 3 * KIB },
	[VERSIONED] = { "versioned", 512, 8 * KIB, 4 * KIB, MODEL_VERSIONS, .filter_prefix = MODEL_KEY_PREFIX },
	[EXPIRING] = { "expiring", 256, 64 * KIB, 3 * KIB, 2, 60 * SECOND + SECOND / 2 },
	[QUIET] = { "quiet" },
	[RECEIPTS] = { "receipts", 256, 0, 4 * KIB },
};

const char *const model_feed_names[MODEL_FEEDS] = { "first", "second.feed" };

struct model_text model_key(unsigned key)
{
	static const struct slice endings[] = { { "", 0 }, { "\0", 1 }, { "a", 1 }, { "ab", 2 }, { "\xff\xff", 2 } };
	struct slice ending = endings[key % COUNT_OF(endings)];
	struct model_text text;

	text.data[0] = 'k';
	text.data[1] = (char)(0xff - (MODEL_KEYS - 1) / COUNT_OF(endings) + key / COUNT_OF(endings));
	memcpy(text.data + MODEL_KEY_PREFIX, ending.data, ending.len);
	text.len = MODEL_KEY_PREFIX + ending.len;
	return text;
}

struct model_text model_value(size_t batch, unsigned change)
{
	struct model_text text;
	uint64_t random = batch * MODEL_CHANGES + change;

	text.len = random_below(&random, random_below(&random, 6) ? 60 : sizeof(text.data));
	for (size_t at = 0; at < text.len; at += 8)
		save_le64(text.data + at, random_next(&random));
	return text;
}

struct model_text model_receipt(size_t batch)
{
	struct model_text text;

	save_be32(text.data, (uint32_t)batch);
	text.len = 4;
	return text;
}

struct key128 model_feed_key(unsigned key)
{
	uint64_t random = key, share = UINT64_MAX / MODEL_FEED_KEYS;
	uint64_t high = key * share + random_below(&random, share);

	if (key == 0)
		return (struct key128){ 0, 0 };
	if (key == MODEL_FEED_KEYS - 1)
		return (struct key128){ UINT64_MAX, UINT64_MAX };
	return (struct key128){ high, random_next(&random) };
}

static void change_row(struct model_row *row, unsigned versions, bool deletes, struct model_cell cell)
{
	memmove(row->cells + 1, row->cells, (MODEL_VERSIONS - 1) * sizeof(cell));
	row->cells[0] = cell;
	row->count = deletes ? 0 : row->count + (row->count < versions);
}

void model_replay(const struct model *model, unsigned family, uint64_t until, struct model_row rows_r[MODEL_KEYS])
{
	unsigned versions = model_families[family].versions ? model_families[family].versions : 1;

	memset(rows_r, 0, MODEL_KEYS * sizeof(*rows_r));
	for (size_t i = 0; i < model->batch_count && model->batches[i].time <= until; i++) {
		const struct model_batch *batch = &model->batches[i];

		for (uint8_t j = 0; batch->present && j < batch->change_count; j++)
			if (batch->changes[j].family == family)
				change_row(&rows_r[batch->changes[j].key], versions, batch->changes[j].deletes,
					   (struct model_cell){ (uint16_t)i, j });
	}
}

enum key_state model_state(const struct model_feed *feed, const struct model_version *version, size_t first_run,
			   unsigned key)
{
	for (size_t run = version->run_count; run-- > first_run;)
		if (feed->key_states[version->runs[run]][key] != KEY_ABSENT)
			return feed->key_states[version->runs[run]][key];
	return KEY_ABSENT;
}
