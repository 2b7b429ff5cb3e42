/* Trains and applies a filter at each of seven rates, to show what a rate costs and what it lets through. */
#pragma once

#include "tools/filter/apply.h"

#define STUDY_RATES 7

struct study_row {
	double rate;
	uint64_t filter_bytes, records; /* put out */
	double seconds, records_per_second; /* to train and apply; records read */
	double ratio, accuracy; /* records over those at the lowest rate, perhaps infinite; and its inverse */
};

struct study {
	uint64_t keywords;
	struct study_row rows[STUDY_RATES];
};

/* `exact` says how to read the records, and ends with the counts that an exact set of the keywords gives. */
int study_run(const char *keywords_path, const char *records_path, struct apply *exact, struct study *study_r,
	      struct error *err);
