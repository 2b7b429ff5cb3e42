#include "blocklist/verdict/tally.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"

#define LOG_INTERVAL (200 * MILLISECOND)

struct tally {
	struct env *env;
	_Atomic uint64_t messages, failures, verdicts;
	_Atomic uint64_t buckets[TALLY_BUCKETS + 1], lookup_time;
	_Atomic uint64_t quiet_until;

	pthread_mutex_t rows_lock;
	struct tally_row *rows;
	size_t row_count, row_capacity;
};

int tally_create(struct env *env, struct tally **tally_r, struct error *err)
{
	struct tally *tally = calloc(1, sizeof(*tally));

	if (!tally)
		return error_no_memory(err);
	tally->env = env;
	pthread_mutex_init(&tally->rows_lock, NULL);
	*tally_r = tally;
	return 0;
}

void tally_destroy(struct tally **tally)
{
	if (!*tally)
		return;
	pthread_mutex_destroy(&(*tally)->rows_lock);
	free((*tally)->rows);
	free(*tally);
	*tally = NULL;
}

uint64_t tally_bucket_limit(size_t bucket)
{
	static const uint64_t limits[TALLY_BUCKETS] = { 2, 5, 10, 25, 100, 250, 1000, 10000, 100000, SECOND };

	return limits[bucket];
}

void tally_judge(struct tally *tally, struct judge *judge, const struct view *view, enum role role,
		 const struct slice *addresses, size_t count, struct verdict *verdicts_r)
{
	uint64_t began = env_monotonic(tally->env), failures = 0;
	size_t bucket = 0;

	judge_addresses(judge, view, role, addresses, count, verdicts_r);
	uint64_t elapsed = env_monotonic(tally->env) - began;
	while (bucket < TALLY_BUCKETS && elapsed > tally_bucket_limit(bucket) * count)
		bucket++;
	counter_add(&tally->buckets[bucket], count);
	counter_add(&tally->lookup_time, elapsed);

	for (size_t i = 0; i < count; i++)
		failures += verdicts_r[i].failed_action != ACTION_ACCEPT || verdicts_r[i].allow_failed;
	if (failures)
		tally_failures(tally, failures, judge_failure(judge));
}

void tally_failures(struct tally *tally, uint64_t count, const struct error *cause)
{
	uint64_t now = env_monotonic(tally->env), quiet_until = tally->quiet_until;

	counter_add(&tally->failures, count);
	if (now >= quiet_until && atomic_compare_exchange_strong(&tally->quiet_until, &quiet_until, now + LOG_INTERVAL))
		log_error("lookup-failed", "%s", cause->text);
}

void tally_message(struct tally *tally)
{
	counter_add(&tally->messages, 1);
}

/* NULL if memory runs out, which then costs a metric and no more. */
static struct tally_row *find_row(struct tally *tally, const char *list)
{
	struct error err;

	for (size_t i = 0; i < tally->row_count; i++)
		if (strcmp(tally->rows[i].list, list) == 0)
			return &tally->rows[i];
	if (array_reserve(&tally->rows, &tally->row_capacity, tally->row_count + 1, sizeof(*tally->rows), &err) < 0)
		return NULL;

	struct tally_row *row = &tally->rows[tally->row_count++];
	*row = (struct tally_row){ 0 };
	slice_copy(slice_of(list), row->list, sizeof(row->list));
	return row;
}

void tally_verdict(struct tally *tally, const char *list, enum action action)
{
	counter_add(&tally->verdicts, 1);
	pthread_mutex_lock(&tally->rows_lock);
	struct tally_row *row = find_row(tally, list);
	if (row)
		row->verdicts[action]++;
	pthread_mutex_unlock(&tally->rows_lock);
}

void tally_get_totals(struct tally *tally, struct tally_totals *totals_r)
{
	*totals_r = (struct tally_totals){
		.messages = tally->messages,
		.failures = tally->failures,
		.verdicts = tally->verdicts,
		.lookup_time = tally->lookup_time,
	};
	for (size_t i = 0; i <= TALLY_BUCKETS; i++) {
		totals_r->buckets[i] = tally->buckets[i];
		totals_r->lookups += totals_r->buckets[i];
	}
}

bool tally_get_row(struct tally *tally, size_t index, struct tally_row *row_r)
{
	pthread_mutex_lock(&tally->rows_lock);
	bool exists = index < tally->row_count;
	if (exists)
		*row_r = tally->rows[index];
	pthread_mutex_unlock(&tally->rows_lock);
	return exists;
}
