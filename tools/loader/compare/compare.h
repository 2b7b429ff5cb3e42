/* Measures the ways to keep a list, on one thread, with the code that loads and serves real lists. */
#pragma once

#include "tools/loader/report/observer.h"
#include "tools/loader/source.h"

enum method { METHOD_SCAN, METHOD_STORE, METHOD_EXACT, METHOD_MD5, METHOD_BLOOM, METHOD_RIBBON, METHODS };

struct compare_options {
	const struct load_input *input; /* NULL: `generate` addresses are made up */
	uint64_t generate;
	struct feed_options feed;
	double rate;
	bool ribbon; /* whether that method is measured too */
	struct observer *observer;
};

struct measurement {
	const char *name;
	uint64_t memory_bytes, disk_bytes;
	bool timed; /* false if it would not fit in this machine's memory, and then the rest are 0 */
	double build_seconds;
	double absent_per_second, present_per_second;
	double probe_error_rate, answer_error_rate; /* for absent entries: before confirmation, and after */
};

struct comparison {
	uint64_t entries;
	struct measurement methods[METHODS];
	size_t count;
};

int compare_run(const struct compare_options *options, struct comparison *comparison_r, struct error *err);
