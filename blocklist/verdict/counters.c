#include "blocklist/verdict/counters.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"

#define LOG_INTERVAL (200 * MILLISECOND)

struct counters {
	struct env *env;
	_Atomic uint64_t messages, failures, verdicts;
	_Atomic uint64_t buckets[COUNTERS_BUCKETS + 1], lookup_time;
	_Atomic uint64_t quiet_until;

	pthread_mutex_t rows_lock;
	struct counters_row *rows;
	size_t row_count, row_capacity;
};

int counters_create(struct env *env, struct counters **counters_r, struct error *err)
{
	struct counters *counters = calloc(1, sizeof(*counters));

	if (!counters)
		return error_no_memory(err);
	counters->env = env;
	pthread_mutex_init(&counters->rows_lock, NULL);
	*counters_r = counters;
	return 0;
}

void counters_destroy(struct counters **counters)
{
	if (!*counters)
		return;
	free((*counters)->rows);
	free(*counters);
	*counters = NULL;
}

uint64_t counters_bucket_limit(size_t bucket)
{
	static const uint64_t limits[COUNTERS_BUCKETS] = { 2, 5, 10, 25, 100, 250, 1000, 10000, 100000, SECOND };

	return limits[bucket];
}

static void count_lookups(struct counters *counters, uint64_t began, size_t count)
{
	uint64_t elapsed = env_monotonic(counters->env) - began;
	size_t bucket = 0;

	while (bucket < COUNTERS_BUCKETS && elapsed > counters_bucket_limit(bucket) * count)
		bucket++;
	counter_add(&counters->buckets[bucket], count);
	counter_add(&counters->lookup_time, elapsed);
}

void counters_judge_values(struct counters *counters, struct judge *judge, const struct view *view,
			   const struct question *question, const struct slice *values, size_t count,
			   struct verdict *verdicts_r)
{
	uint64_t began = env_monotonic(counters->env), failures = 0;

	judge_values(judge, view, question, values, count, verdicts_r);
	count_lookups(counters, began, count);
	for (size_t i = 0; i < count; i++)
		failures += verdicts_r[i].failure != NULL;
	if (failures)
		counters_failures(counters, failures, judge_failure(judge));
}

void counters_judge_mail(struct counters *counters, struct judge *judge, const struct view *view,
			 const struct question *question, const struct envelope *mail, struct verdict *verdict_r)
{
	uint64_t began = env_monotonic(counters->env);

	judge_mail(judge, view, question, mail, verdict_r);
	count_lookups(counters, began, larger(larger(mail->headers.count, mail->from.count), 1));
	if (verdict_r->failure && !mail->headers.unread && !mail->from.unread)
		counters_failures(counters, 1, judge_failure(judge));
}

void counters_failures(struct counters *counters, uint64_t count, const struct error *cause)
{
	uint64_t now = env_monotonic(counters->env), quiet_until = counters->quiet_until;

	counter_add(&counters->failures, count);
	if (now >= quiet_until &&
	    atomic_compare_exchange_strong(&counters->quiet_until, &quiet_until, now + LOG_INTERVAL))
		log_error("lookup-failed", "%s", cause->text);
}

void counters_message(struct counters *counters)
{
	counter_add(&counters->messages, 1);
}

/* NULL if memory runs out, which then costs a metric and no more. */
static struct counters_row *find_row(struct counters *counters, const char *list)
{
	struct error err;

	for (size_t i = 0; i < counters->row_count; i++)
		if (strcmp(counters->rows[i].list, list) == 0)
			return &counters->rows[i];
	if (array_reserve(&counters->rows, &counters->row_capacity, counters->row_count + 1, sizeof(*counters->rows),
			  &err) < 0)
		return NULL;

	struct counters_row *row = &counters->rows[counters->row_count++];
	*row = (struct counters_row){ 0 };
	slice_copy(slice_of(list), row->list, sizeof(row->list));
	return row;
}

void counters_verdict(struct counters *counters, const char *list, enum action action)
{
	counter_add(&counters->verdicts, 1);
	pthread_mutex_lock(&counters->rows_lock);
	struct counters_row *row = find_row(counters, list);
	if (row)
		row->verdicts[action]++;
	pthread_mutex_unlock(&counters->rows_lock);
}

void counters_get_totals(struct counters *counters, struct counters_totals *totals_r)
{
	*totals_r = (struct counters_totals){
		.messages = counters->messages,
		.failures = counters->failures,
		.verdicts = counters->verdicts,
		.lookup_time = counters->lookup_time,
	};
	for (size_t i = 0; i <= COUNTERS_BUCKETS; i++) {
		totals_r->buckets[i] = counters->buckets[i];
		totals_r->lookups += totals_r->buckets[i];
	}
}

bool counters_get_row(struct counters *counters, size_t index, struct counters_row *row_r)
{
	pthread_mutex_lock(&counters->rows_lock);
	bool exists = index < counters->row_count;
	if (exists)
		*row_r = counters->rows[index];
	pthread_mutex_unlock(&counters->rows_lock);
	return exists;
}
