#include "store/bulk/build/radix.h"

#include "store/common/key_number.h"

/* So few keys are left to an insertion sort. */
#define FEW 24
/* So many are sorted within the processor's cache, with a bucket for each. More are first cut into such pieces. */
#define CACHED (1 << RADIX_MAX_BITS)
#define PIECE (CACHED / 8)
/* Scattering to more places than this at once thrashes the cache. */
#define MAX_PIECE_BITS 10

/* Some bits of one half of a key. */
struct digit {
	bool low;
	unsigned shift;
	size_t mask;
};

static inline size_t digit_of(struct digit digit, struct key128 key)
{
	return (digit.low ? key.low : key.high) >> digit.shift & digit.mask;
}

/* Starts at the first bit in which the keys differ. Its mask is 0 if they are all the same. */
static struct digit choose_digit(const struct key128 *keys, size_t count)
{
	uint64_t high = 0, low = 0;

	for (size_t i = 1; i < count; i++) {
		high |= keys[i].high ^ keys[0].high;
		low |= keys[i].low ^ keys[0].low;
	}
	if (!high && !low)
		return (struct digit){ 0 };

	unsigned bits = count <= CACHED ? bits_for(count) : (unsigned)smaller(bits_for(count / PIECE), MAX_PIECE_BITS);
	unsigned differing = 64 - (unsigned)__builtin_clzll(high ? high : low);

	bits = (unsigned)smaller(bits, differing);
	return (struct digit){ !high, differing - bits, ((size_t)1 << bits) - 1 };
}

/* Returns the size of the largest bucket. */
static uint32_t scatter(const struct key128 *keys, struct key128 *out, size_t count, struct digit digit,
			uint32_t *places)
{
	size_t buckets = digit.mask + 1;
	uint32_t place = 0, largest = 0;

	memset(places, 0, buckets * sizeof(*places));
	for (size_t i = 0; i < count; i++)
		places[digit_of(digit, keys[i])]++;
	for (size_t i = 0; i < buckets; i++) {
		uint32_t size = places[i];

		places[i] = place;
		place += size;
		largest = size > largest ? size : largest;
	}
	for (size_t i = 0; i < count; i++) {
		struct key128 *to = &out[places[digit_of(digit, keys[i])]++];

		/* The next line of this bucket. */
		__builtin_prefetch((const char *)to + 64, 1);
		*to = keys[i];
	}
	return largest;
}

static void insertion_sort(struct key128 *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (keys[i - 1].high < keys[i].high)
			continue;

		struct key128 key = keys[i];
		size_t at = i;

		for (; at && key128_less(key, keys[at - 1]); at--)
			keys[at] = keys[at - 1];
		keys[at] = key;
	}
}

/* How many of the keys, which are in the order of their digits, have the first one's. */
static size_t bucket_size(const struct key128 *keys, size_t count, struct digit digit)
{
	size_t last = 0;

	for (; count > 1; count -= count / 2)
		if (digit_of(digit, keys[last + count / 2]) == digit_of(digit, keys[0]))
			last += count / 2;
	return last + 1;
}

void radix_sort(struct key128 *keys, struct key128 *sorted_r, size_t count, struct radix_counts *counts)
{
	struct digit digit = count > FEW ? choose_digit(keys, count) : (struct digit){ 0 };

	if (!digit.mask) {
		memcpy(sorted_r, keys, count * sizeof(*keys));
	} else if (scatter(keys, sorted_r, count, digit, counts->of_digit) > FEW) {
		for (size_t at = 0, size; at < count; at += size) {
			size = bucket_size(sorted_r + at, count - at, digit);
			/* Each bucket goes through the start of `keys`, which so stays in the cache. */
			memcpy(keys, sorted_r + at, size * sizeof(*keys));
			radix_sort(keys, sorted_r + at, size, counts);
		}
		return;
	}
	insertion_sort(sorted_r, count);
}
