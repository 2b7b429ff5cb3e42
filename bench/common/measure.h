/* What the benchmarks in C share. */
#pragma once

#include "base/error.h"
#include "store/common/key128.h"

/* Seconds, on a clock that only measures. */
double measure_now(void);
/* Sorts the values. */
double measure_percentile(double *values, size_t count, double fraction);
double measure_median(double *values, size_t count);
/* Of this process, now. */
uint64_t measure_resident_bytes(void);

/* The environment variable's value, so that a benchmark can be tried at a smaller size; else `usual`. */
uint64_t measure_setting(const char *name, uint64_t usual);
/* The same uniformly random key for the same number. */
struct key128 measure_key(uint64_t number);

/* Prints a ratio beside its target, and whether that was met. */
void measure_report(const char *what, double ratio, double target, bool at_least);
/* Ends the benchmark with the error if `result` is negative. */
void measure_check(int result, const struct error *err);
