/* What a daemon has judged since it started. Safe from many threads. */
#pragma once

#include "blocklist/verdict/verdict.h"

#define COUNTERS_BUCKETS 10

struct counters;

struct counters_totals {
	uint64_t messages, lookups, failures, verdicts;
	/* How many addresses took at most counters_bucket_limit() each; the last bucket holds the slower ones. */
	uint64_t buckets[COUNTERS_BUCKETS + 1];
	uint64_t lookup_time; /* of all of them, in microseconds */
};

struct counters_row {
	char list[LIST_NAME_MAX + 1];
	uint64_t verdicts[ACTIONS];
};

int counters_create(struct env *env, struct counters **counters_r, struct error *err);
void counters_destroy(struct counters **counters);

/* judge_values() and judge_mail(), counted and timed, with their failures logged. */
void counters_judge_values(struct counters *counters, struct judge *judge, const struct view *view,
			   const struct question *question, const struct slice *values, size_t count,
			   struct verdict *verdicts_r);
void counters_judge_mail(struct counters *counters, struct judge *judge, const struct view *view,
			 const struct question *question, const struct envelope *mail, struct verdict *verdict_r);
/* Counts failed lookups, and logs their cause, though not more than a few times a second. */
void counters_failures(struct counters *counters, uint64_t count, const struct error *cause);
void counters_message(struct counters *counters);
void counters_verdict(struct counters *counters, const char *list, enum action action);

void counters_get_totals(struct counters *counters, struct counters_totals *totals_r);
/* There is a row for each list that has given a verdict. False past the last. */
bool counters_get_row(struct counters *counters, size_t index, struct counters_row *row_r);
/* In microseconds. */
uint64_t counters_bucket_limit(size_t bucket);
