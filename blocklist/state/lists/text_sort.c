#include "blocklist/state/lists/text_sort.h"

#include "base/coding.h"
#include "blocklist/state/lists/feed_patterns.h"

#define FEW 24
#define LOOK_AHEAD 8

static int take_item(void *context, const struct bulk_item *item, struct error *err)
{
	struct sorted_texts *texts = context;

	if (item->state == KEY_DELETED || feed_item_is_chunk(item))
		return 0;
	if (!item->text.len || item->text.data[0] == '\t') {
		texts->missing++;
		return 0;
	}
	if (item->text.len > texts->capacity - texts->len)
		return error_code(err, EBADMSG, "a run holds more text than its contents say");
	texts->places[texts->count++] = (struct text_place){ 0, texts->len, item->text.len, item->state };
	memcpy(texts->bytes + texts->len, item->text.data, item->text.len);
	texts->len += item->text.len;
	return 0;
}

/* Returns whether any text goes on past `depth`. */
static bool load_words(const char *bytes, struct text_place *places, size_t count, size_t depth)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		size_t left = places[i].len > depth ? places[i].len - depth : 0;

		if (i + LOOK_AHEAD < count)
			__builtin_prefetch(bytes + places[i + LOOK_AHEAD].offset + depth);
		places[i].word = left ? load_be64(bytes + places[i].offset + depth) : 0;
		if (left && left < 8)
			places[i].word &= UINT64_MAX << (64 - 8 * left);
		any |= left > 0;
	}
	return any;
}

static void insertion_sort(struct text_place *places, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct text_place moving = places[i];
		size_t at = i;

		for (; at && places[at - 1].word > moving.word; at--)
			places[at] = places[at - 1];
		places[at] = moving;
	}
}

/* A radix sort on the first eight bits in which the words differ, since addresses share long beginnings. */
static void sort_words(struct text_place *places, struct text_place *spare, size_t count)
{
	size_t ends[256] = { 0 };
	uint64_t differing = 0;

	for (size_t i = 1; i < count; i++)
		differing |= places[i].word ^ places[0].word;
	if (!differing)
		return;

	int shift = differing < 256 ? 0 : 56 - __builtin_clzll(differing);

	for (size_t i = 0; i < count; i++)
		ends[(uint8_t)(places[i].word >> shift)]++;
	for (size_t digit = 0, start = 0; digit < COUNT_OF(ends); digit++) {
		start += ends[digit];
		ends[digit] = start - ends[digit];
	}
	for (size_t i = 0; i < count; i++)
		spare[ends[(uint8_t)(places[i].word >> shift)]++] = places[i];
	memcpy(places, spare, count * sizeof(*places));
	for (size_t digit = 0, start = 0; digit < COUNT_OF(ends); start = ends[digit++]) {
		if (ends[digit] - start > FEW)
			sort_words(places + start, spare, ends[digit] - start);
		else
			insertion_sort(places + start, ends[digit] - start);
	}
}

/* Texts hold no NUL, so one that has ended sorts first. */
static void sort_from(const char *bytes, struct text_place *places, struct text_place *spare, size_t count,
		      size_t depth)
{
	if (!load_words(bytes, places, count, depth))
		return;
	if (count > FEW)
		sort_words(places, spare, count);
	else
		insertion_sort(places, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && places[end].word == places[first].word)
			end++;
		if (end - first > 1)
			sort_from(bytes, places + first, spare, end - first, depth + 8);
	}
}

/* The places, the sort's spare room, the texts, and a word that can be read after the last. */
uint64_t sorted_texts_memory(struct run_range range)
{
	return 2 * range.keys * sizeof(struct text_place) + range.text_bytes + sizeof(uint64_t);
}

int sorted_texts_read(struct run_range range, struct sorted_texts *texts, struct error *err)
{
	size_t size = sorted_texts_memory(range);

	if (size > texts->memory.size) {
		region_free(&texts->memory);
		if (region_create(&texts->memory, size, true, err) < 0)
			return -1;
	}
	*texts = (struct sorted_texts){ texts->memory, .capacity = range.text_bytes, .places = texts->memory.data };
	texts->bytes = (char *)(texts->places + 2 * range.keys);
	if (run_range_visit(range, take_item, texts, err) < 0)
		return -1;
	sort_from(texts->bytes, texts->places, texts->places + texts->count, texts->count, 0);
	return 0;
}

void sorted_texts_free(struct sorted_texts *texts)
{
	region_free(&texts->memory);
	*texts = (struct sorted_texts){ 0 };
}
