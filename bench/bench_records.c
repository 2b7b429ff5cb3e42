/*
 * bench_records comments|keywords|urls COUNT: prints generated input for the benchmarks of `bloomgate filter`, the
 * same every time. Comments are shaped like Stack Exchange's Comments.xml.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "bench/common/measure.h"

#define VOCABULARY 5000000
/* Keywords are drawn evenly from the words past this rank, so that most comments have none. */
#define COMMON_WORDS 10000

static uint64_t next_random(uint64_t *seed)
{
	return measure_key((*seed)++).low;
}

/* Zipf's law with exponent 1: a rank's chance is log(1 + 1 / rank), which is close to 1 / rank. */
static uint64_t zipf_rank(uint64_t *seed)
{
	return (uint64_t)pow(VOCABULARY, ldexp((double)next_random(seed), -64));
}

/* Each rank has a word of its own, made of syllables, and common words are short. */
static void append_word(struct buf *out, uint64_t rank)
{
	static const char consonants[] = "bcdfghjklmnprstvwxyz", vowels[] = "aeiou";
	uint64_t noise = measure_key(rank).high;

	for (; rank; rank /= 100) {
		buf_append_char(out, consonants[rank % 20]);
		buf_append_char(out, vowels[rank / 20 % 5]);
	}
	if (noise % 2)
		buf_append_char(out, consonants[noise / 2 % 20]);
}

static void append_comment(struct buf *out, uint64_t number, uint64_t count)
{
	static const char *const gaps[] = { ", ", ". ", "&#xA;", " &quot;", "&quot; ", "? " };
	uint64_t seed = number << 8, words = 5 + next_random(&seed) % 41;

	buf_printf(out, "  <row Id=\"%" PRIu64 "\" PostId=\"%" PRIu64 "\" Text=\"", number + 1,
		   next_random(&seed) % count + 1);
	for (uint64_t i = 0; i < words; i++) {
		uint64_t gap = next_random(&seed) % 48;
		size_t start = out->len;

		append_word(out, zipf_rank(&seed));
		if (!i && !out->failed)
			out->data[start] -= 'a' - 'A';
		buf_append_string(out, i + 1 == words ? "." : gap < COUNT_OF(gaps) ? gaps[gap] : " ");
	}
	buf_append_string(out, "\" />");
}

static void append_keyword(struct buf *out, uint64_t number, uint64_t count)
{
	uint64_t stride = (VOCABULARY - COMMON_WORDS) / count;

	append_word(out, COMMON_WORDS + number * stride + (stride ? measure_key(number).low % stride : number));
}

/* One in ten repeats an earlier one. */
static void append_url(struct buf *out, uint64_t number, uint64_t count)
{
	uint64_t page = number % 10 == 9 ? measure_key(number).low % number / 10 * 10 : number, seed = page << 8;

	buf_append_string(out, "https://www.");
	append_word(out, 100 + zipf_rank(&seed));
	buf_append_string(out, ".example/");
	append_word(out, zipf_rank(&seed));
	buf_append_char(out, '/');
	append_word(out, zipf_rank(&seed));
	buf_printf(out, "?id=%" PRIu64, page);
}

static const struct kind {
	const char *name;
	void (*append)(struct buf *out, uint64_t number, uint64_t count);
} kinds[] = { { "comments", append_comment }, { "keywords", append_keyword }, { "urls", append_url } };

int main(int argc, char **argv)
{
	const struct kind *kind = NULL;
	struct buf line = { 0 };
	struct error err;
	uint64_t count;

	for (size_t i = 0; argc == 3 && i < COUNT_OF(kinds); i++)
		if (strcmp(argv[1], kinds[i].name) == 0)
			kind = &kinds[i];
	if (!kind) {
		fprintf(stderr, "usage: bench_records comments|keywords|urls COUNT\n");
		return 2;
	}
	measure_check(parse_count(argv[2], &count, &err), &err);
	for (uint64_t number = 0; number < count; number++) {
		buf_clear(&line);
		kind->append(&line, number, count);
		measure_check(buf_check(&line, &err), &err);
		puts(buf_string(&line));
	}
	buf_free(&line);
	measure_check(fflush(stdout) || ferror(stdout) ? error_sys(&err, errno, "cannot write") : 0, &err);
	return 0;
}
