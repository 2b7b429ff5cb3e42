/* Sizing: what rate a shape gives, and which shape gives a rate. */
#include "store/bloom/bloom.h"

#include <math.h>

#define LINE_BITS (8.0 * BLOOM_LINE_BYTES)
/* Aiming a little low keeps the measured rate of one real filter under the rate asked for. */
#define RATE_MARGIN 0.94
/* One more line a key costs one more cache miss, so this many times the classic bits are spent to avoid it. */
#define TOLERATED_WASTE 1.09

struct line_odds {
	double hit; /* that a line has all the bits of an absent key */
	double spread; /* the variance of the logarithm of that, from line to line */
};

static double hit_in_line(double clear, unsigned bits)
{
	double hit = 1;

	while (bits--)
		hit *= 1 - clear;
	return hit;
}

/* The keys of a line are a Poisson count, and crowded lines give far more than their share of false positives. */
static struct line_odds line_odds(double load, unsigned bits)
{
	double stays_clear = 1 - bits / LINE_BITS, reach = 8 * sqrt(load) + 16;

	if (pow(stays_clear, load) < 1e-9)
		return (struct line_odds){ 1, 0 };

	unsigned first = load > reach ? (unsigned)(load - reach) : 0, last = (unsigned)(load + reach);
	double weight = 1, total = 0, hit = 0, hit_with_one_more = 0, clear = pow(stays_clear, first);

	for (unsigned keys = first; keys <= last; keys++) {
		total += weight;
		hit += weight * hit_in_line(clear, bits);
		clear *= stays_clear;
		hit_with_one_more += weight * hit_in_line(clear, bits);
		weight *= load / (keys + 1);
	}

	double growth = log(hit_with_one_more / hit);

	return (struct line_odds){ hit / total, load * growth * growth };
}

/* A key's lines are crowded together: they share the other keys of their page, and two of them may be one line. */
static double page_rate(struct line_odds line, unsigned lines_per_key, unsigned page_lines)
{
	double pairs = lines_per_key * (lines_per_key - 1) / 2.0;
	double shared_keys = exp(line.spread * pairs * lines_per_key / page_lines);
	double same_line = pow(1 + expm1(line.spread) / page_lines, pairs);

	return fmin(1, pow(line.hit, lines_per_key) * shared_keys * same_line);
}

double bloom_expected_rate(struct bloom_shape shape, uint64_t count)
{
	if (!count)
		return 0;

	double lines = (double)shape.lines;
	struct line_odds line = line_odds((double)count * shape.lines_per_key / lines, shape.bits_per_line);
	unsigned last_page = shape.lines % BLOOM_PAGE_LINES;
	double rate = (1 - last_page / lines) * page_rate(line, shape.lines_per_key, BLOOM_PAGE_LINES);

	return last_page ? rate + last_page / lines * page_rate(line, shape.lines_per_key, last_page) : rate;
}

/* Gives the shape, which starts with too few lines or just enough, as many as it needs. */
static struct bloom_shape grow_to_fit(struct bloom_shape shape, uint64_t count, double rate)
{
	uint64_t too_few = shape.lines - 1;

	while (shape.lines < BLOOM_MAX_LINES && bloom_expected_rate(shape, count) > rate) {
		too_few = shape.lines;
		shape.lines = too_few > BLOOM_MAX_LINES / 2 ? BLOOM_MAX_LINES : too_few + too_few / 4 + 1;
	}
	while (shape.lines - too_few > 1 + shape.lines / 4096) {
		struct bloom_shape middle = shape;

		middle.lines = too_few + (shape.lines - too_few) / 2;
		if (bloom_expected_rate(middle, count) > rate)
			too_few = middle.lines;
		else
			shape = middle;
	}
	return shape;
}

struct bloom_shape bloom_shape_for(uint64_t count, double rate)
{
	rate = fmin(fmax(rate, BLOOM_LOWEST_RATE), 1);

	double classic_lines = (double)count * -log2(rate) / M_LN2 / LINE_BITS;
	uint64_t least = (uint64_t)fmin(fmax(classic_lines, 1), (double)BLOOM_MAX_LINES);
	struct bloom_shape best = { UINT64_MAX };

	for (uint8_t lines_per_key = 1; lines_per_key <= BLOOM_MAX_LINES_PER_KEY; lines_per_key++) {
		uint8_t most = (uint8_t)fmin(-log2(rate) / lines_per_key + 1, BLOOM_LINE_WORDS);

		for (uint8_t bits = most > 2 ? most - 2 : 1; bits <= most; bits++) {
			struct bloom_shape shape = { least, lines_per_key, bits };

			shape = grow_to_fit(shape, count, rate * RATE_MARGIN);
			if (shape.lines < best.lines)
				best = shape;
		}
		if ((double)best.lines <= classic_lines * TOLERATED_WASTE)
			break;
	}
	return best;
}

uint64_t bloom_estimate_count(struct bloom_shape shape, double fill)
{
	double count = -log1p(-fill) * (double)shape.lines * LINE_BITS / (shape.lines_per_key * shape.bits_per_line);

	return count < 0x1p63 ? (uint64_t)(count + 0.5) : UINT64_MAX;
}

uint64_t bloom_size(struct bloom_shape shape)
{
	return shape.lines * BLOOM_LINE_BYTES;
}

bool bloom_shape_equal(struct bloom_shape a, struct bloom_shape b)
{
	return a.lines == b.lines && a.lines_per_key == b.lines_per_key && a.bits_per_line == b.bits_per_line;
}

void bloom_shape_encode(struct buf *out, struct bloom_shape shape)
{
	encode_le64(out, shape.lines);
	encode_u8(out, shape.lines_per_key);
	encode_u8(out, shape.bits_per_line);
}

struct bloom_shape bloom_shape_decode(struct decoder *in)
{
	struct bloom_shape shape;

	shape.lines = decode_le64(in);
	shape.lines_per_key = decode_u8(in);
	shape.bits_per_line = decode_u8(in);
	if (!shape.lines || shape.lines > BLOOM_MAX_LINES || !shape.lines_per_key ||
	    shape.lines_per_key > BLOOM_MAX_LINES_PER_KEY || !shape.bits_per_line ||
	    shape.bits_per_line > BLOOM_LINE_WORDS)
		in->failed = true;
	return shape;
}
