/* What a daemon has judged since it started. Safe from many threads. */
#pragma once

#include "blocklist/verdict/verdict.h"

#define TALLY_BUCKETS 10

struct tally;

struct tally_totals {
	uint64_t messages, lookups, failures, verdicts;
	/* How many addresses took at most tally_bucket_limit() each; the last bucket holds the slower ones. */
	uint64_t buckets[TALLY_BUCKETS + 1];
	uint64_t lookup_time; /* of all of them, in microseconds */
};

struct tally_row {
	char list[LIST_NAME_MAX + 1];
	uint64_t verdicts[ACTIONS];
};

int tally_create(struct env *env, struct tally **tally_r, struct error *err);
void tally_destroy(struct tally **tally);

/* judge_addresses(), counted and timed, with its failures logged. */
void tally_judge(struct tally *tally, struct judge *judge, const struct view *view, enum role role,
		 const struct slice *addresses, size_t count, struct verdict *verdicts_r);
/* Counts failed lookups, and logs their cause, though not more than a few times a second. */
void tally_failures(struct tally *tally, uint64_t count, const struct error *cause);
void tally_message(struct tally *tally);
void tally_verdict(struct tally *tally, const char *list, enum action action);

void tally_get_totals(struct tally *tally, struct tally_totals *totals_r);
/* There is a row for each list that has given a verdict. False past the last. */
bool tally_get_row(struct tally *tally, size_t index, struct tally_row *row_r);
/* In microseconds. */
uint64_t tally_bucket_limit(size_t bucket);
