#include "bench/common/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/env.h"
#include "base/units.h"
#include "store/bloom/bloom.h"

double measure_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare_values(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double measure_percentile(double *values, size_t count, double fraction)
{
	qsort(values, count, sizeof(*values), compare_values);
	return values[(size_t)(fraction * (double)(count - 1) + 0.5)];
}

double measure_median(double *values, size_t count)
{
	return measure_percentile(values, count, 0.5);
}

uint64_t measure_resident_bytes(void)
{
	struct buf sizes = { 0 };
	struct error err;

	measure_check(env_read_file(env_system(), "/proc/self/statm", &sizes, &err), &err);

	const char *second = strchr(buf_string(&sizes), ' ');
	uint64_t pages = second ? strtoull(second, NULL, 10) : 0;

	buf_free(&sizes);
	return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t measure_setting(const char *name, uint64_t usual)
{
	const char *text = getenv(name);
	struct error err;

	if (text && *text)
		measure_check(parse_count(text, &usual, &err), &err);
	return usual;
}

struct key128 measure_key(uint64_t number)
{
	return bloom_hash(slice_make(&number, sizeof(number)));
}

void measure_report(const char *what, double ratio, double target, bool at_least)
{
	printf("%s: %.3g (target: at %s %g, %s)\n", what, ratio, at_least ? "least" : "most", target,
	       (at_least ? ratio >= target : ratio <= target) ? "met" : "MISSED");
	fflush(stdout);
}

void measure_check(int result, const struct error *err)
{
	if (result < 0) {
		fprintf(stderr, "benchmark failed: %s\n", err->text);
		exit(2);
	}
}
