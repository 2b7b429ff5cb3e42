/* The tuned paths for ordinary addresses beside their twins. BENCH_ENTRIES sets how many each is given. */
#include <stdio.h>
#include <time.h>

#include "bench/common/measure.h"
#include "blocklist/mail/digest.h"
#include "blocklist/mail/search.h"
#include "blocklist/mail/simple.h"

/* More than a branch predictor can learn by heart. */
#define SAMPLE 65536
#define BATCH 256

struct bench {
	struct slice addresses[SAMPLE];
	struct search search;
	char lower[BATCH * SIMPLE_MAX];
	struct simple_address folded[BATCH];
	struct key128 keys[BATCH];
	enum cpu_level level;
	enum digest_kind digest;
};

static bool fold(struct bench *bench, const struct slice *address)
{
	size_t place = (size_t)(address - bench->addresses) % BATCH;

	if (!place)
		simple_addresses_fold(bench->level, address, BATCH, bench->lower, bench->folded);
	return bench->folded[place].at;
}

static bool digest(struct bench *bench, const struct slice *address)
{
	struct error err;

	return (address - bench->addresses) % BATCH ||
	       digest_many_at(bench->level, bench->digest, address, BATCH, bench->keys, &err) == 0;
}

static bool parse(struct bench *bench, const struct slice *address)
{
	struct entry entry;

	return !entry_parse_plain(*address, &entry);
}

static bool search(struct bench *bench, const struct slice *address)
{
	struct error err;

	return search_add(&bench->search, *address, ENTRY_PLAIN_KINDS, &err) == 0;
}

static bool search_plain(struct bench *bench, const struct slice *address)
{
	struct error err;

	return search_add_plain(&bench->search, *address, ENTRY_PLAIN_KINDS, &err) == 0;
}

static const struct step {
	const char *name;
	bool (*take)(struct bench *bench, const struct slice *address);
	enum cpu_level widest;
	enum digest_kind digest;
} steps[] = {
	{ "entry, tuned", fold, CPU_AVX2 },
	{ "entry, plain", parse },
	{ "search keys, tuned", search },
	{ "search keys, plain", search_plain },
	{ "MD5", digest, CPU_AVX512, DIGEST_MD5 },
	{ "SHA-1", digest, CPU_AVX512, DIGEST_SHA1 },
	{ "SHA-256", digest, CPU_AVX512, DIGEST_SHA256 },
};

static void make_addresses(struct bench *bench, struct buf *text)
{
	static const char names[] = "Alexandra.montgomery_smith";
	struct slice rest;

	for (uint64_t i = 0; i < SAMPLE; i++) {
		struct key128 random = measure_key(i);

		buf_printf(text, "%.*s%u@%shost%u.example\n", (int)(3 + random.high % 14), names,
			   (unsigned)(random.low % 1000), random.low >> 61 ? "" : "mail.",
			   (unsigned)(random.high >> 54));
	}
	rest = buf_slice(text);
	for (size_t i = 0; i < SAMPLE; i++)
		slice_next_word(&rest, "\n", &bench->addresses[i]);
}

static double nanoseconds_each(struct bench *bench, const struct step *step, uint64_t count)
{
	clock_t start = clock();
	struct error err;

	bench->digest = step->digest;
	for (uint64_t i = 0; i < count; i++) {
		if (i % BATCH == 0)
			search_clear(&bench->search);
		if (!step->take(bench, &bench->addresses[i % SAMPLE]))
			measure_check(error_set(&err, "%s refused an address", step->name), &err);
	}
	return 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / (double)count;
}

int main(void)
{
	uint64_t count = measure_setting("BENCH_ENTRIES", 10000000);
	struct bench bench = { 0 };
	struct buf text = { 0 };
	struct error err;

	make_addresses(&bench, &text);
	measure_check(buf_check(&text, &err), &err);
	printf("Addresses of %.0f bytes on average, CPU time for each:\n", (double)text.len / SAMPLE - 1);
	for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++) {
		static const char *const levels[] = { " portable", " with AVX2", " with AVX-512" };

		printf("  %-20s", step->name);
		for (bench.level = CPU_PORTABLE; bench.level <= smaller(step->widest, cpu_level()); bench.level++)
			printf(" %6.1f ns%s", nanoseconds_each(&bench, step, count),
			       step->widest ? levels[bench.level] : "");
		puts(cpu_level() < step->widest ? "; wider vectors were not measured" : "");
	}
	search_free(&bench.search);
	buf_free(&text);
	return 0;
}
