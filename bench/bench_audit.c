/*
 * Writes a long audit trail (BENCH_AUDIT_RECORDS), then asks it as the commands do: each time from a newly opened
 * store, with nothing cached but by the kernel.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "bench/common/measure.h"
#include "blocklist/service/why/explain.h"
#include "blocklist/state/audit/keys.h"
#include "blocklist/state/audit/query.h"
#include "blocklist/state/audit/size_limit.h"

#define BATCH 128
#define QUESTIONS 51
#define RECORDS_A_SENDER 10
#define SPACING (10 * MILLISECOND)

struct bench {
	struct env env;
	struct env_calls calls;
	uint64_t bytes_read;
	const char *dir;
	struct config *config;
	uint64_t records, start;
	struct error err;
};

static int64_t counted_read(struct env *env, int handle, void *data, size_t len, uint64_t offset)
{
	((struct bench *)env)->bytes_read += len;
	return env_system()->calls->read(env, handle, data, len, offset);
}

static struct address sender_of(const struct bench *bench, uint64_t number)
{
	uint64_t sender = measure_key(number).low % (bench->records / RECORDS_A_SENDER + 1);
	struct address address;

	snprintf(address.text, sizeof(address.text), "user%" PRIu64 "@host%" PRIu64 ".example", sender, sender % 9973);
	return address;
}

static struct audit_id id_of(const struct bench *bench, uint64_t number)
{
	return (struct audit_id){ bench->start + number * SPACING, 0, 1 };
}

static void put_record(struct bench *bench, struct audit_keys *keys, struct batch *batch, uint64_t number)
{
	struct address sender = sender_of(bench, number), recipient;

	snprintf(recipient.text, sizeof(recipient.text), "staff%" PRIu64 "@example.org", number % 5000);

	const struct audit_record record = { .id = id_of(bench, number),
					     .time = id_of(bench, number).time,
					     .action = ACTION_REJECT,
					     .role = ROLE_ENVELOPE,
					     .mail.client = slice_of("192.0.2.1"),
					     .mail.sender = slice_of(sender.text),
					     .mail.recipient = slice_of(recipient.text),
					     .list = slice_of("spam"),
					     .entry = slice_of(strchr(sender.text, '@') + 1) };

	measure_check(audit_put(keys, batch, &record, &bench->err), &bench->err);
}

static void write_trail(struct bench *bench)
{
	struct error *err = &bench->err;
	struct batch batch = { 0 };
	struct audit_keys keys;
	struct db *db;

	measure_check(db_open(env_system(), bench->dir, bench->config, DB_SERVE, &db, err), err);
	measure_check(audit_keys_init(&keys, err), err);

	double start = measure_now();

	for (uint64_t i = 1; i <= bench->records; i++) {
		put_record(bench, &keys, &batch, i - 1);
		if (i % BATCH && i < bench->records)
			continue;
		measure_check(store_write(db_store(db), &batch, i == bench->records, err), err);
		batch_clear(&batch);
	}
	printf("Audit trail: %s records written at %s a second, in %s\n", format_count(bench->records).text,
	       format_count((uint64_t)((double)bench->records / (measure_now() - start))).text,
	       format_size(audit_size(db_store(db))).text);
	batch_free(&batch);
	audit_keys_free(&keys);
	db_close(&db);
}

static int count_record(void *context, const struct audit_record *record, struct error *err)
{
	++*(size_t *)context;
	return 0;
}

static size_t count_sent(const struct explanation *answer)
{
	size_t count = 0;

	for (const struct past_verdict *past = answer->sent; past; past = past->next)
		count++;
	return count;
}

/* Each returns how many records it found. */
static size_t ask_reference(struct bench *bench, const struct view *view, uint64_t number)
{
	struct audit_record record;
	struct buf scratch = { 0 };
	struct explanation answer = { 0 };
	const struct caller owner = caller_owner("bench");
	int found = audit_find(view->store, id_of(bench, number), &scratch, &record, &bench->err);

	measure_check(found > 0 ? explain_record(view, &owner, &record, &answer, &bench->err) : found, &bench->err);

	size_t count = count_sent(&answer);

	explanation_free(&answer);
	buf_free(&scratch);
	return count;
}

static size_t ask_address(struct bench *bench, const struct view *view, uint64_t number)
{
	struct explanation answer = { 0 };
	const struct caller owner = caller_owner("bench");

	measure_check(explain_value(view, &owner, &(struct question){ ROLE_ENVELOPE },
				    slice_of(sender_of(bench, number).text), &answer, &bench->err),
		      &bench->err);

	size_t count = count_sent(&answer);

	explanation_free(&answer);
	return count;
}

static size_t ask_sender(struct bench *bench, const struct view *view, uint64_t number)
{
	struct address sender = sender_of(bench, number);
	size_t count = 0;

	measure_check(audit_each(view->store, &(struct audit_query){ sender.text }, count_record, &count, &bench->err),
		      &bench->err);
	return count;
}

static void measure(struct bench *bench, const char *name, size_t (*ask)(struct bench *, const struct view *, uint64_t))
{
	double blocks[QUESTIONS], bytes[QUESTIONS], opening[QUESTIONS], asking[QUESTIONS];
	struct error *err = &bench->err;

	for (uint64_t i = 0; i < QUESTIONS; i++) {
		double start = measure_now();
		struct db *db;

		measure_check(db_open(&bench->env, bench->dir, bench->config, DB_READ, &db, err), err);

		struct view *view = db_view(db);

		opening[i] = measure_now() - start;
		bench->bytes_read = 0;
		if (!ask(bench, view, measure_key(i).high % bench->records))
			measure_check(error_set(err, "%s missed a record", name), err);
		asking[i] = measure_now() - start - opening[i];
		blocks[i] = (double)store_counters(view->store)->block_reads;
		bytes[i] = (double)bench->bytes_read;
		view_release(&view);
		db_close(&db);
	}
	printf("  %-16s %6.0f %5.0f %12s %7.1f ms %7.1f ms\n", name, measure_median(blocks, QUESTIONS),
	       measure_percentile(blocks, QUESTIONS, 1), format_size((uint64_t)measure_median(bytes, QUESTIONS)).text,
	       1e3 * measure_median(opening, QUESTIONS), 1e3 * measure_median(asking, QUESTIONS));
}

int main(int argc, char **argv)
{
	struct bench bench = { .env = { &bench.calls }, .calls = *env_system()->calls, .dir = argv[argc - 1] };
	struct error *err = &bench.err;

	if (argc != 2)
		measure_check(error_set(err, "usage: bench_audit SCRATCH_DIR, which is deleted"), err);
	bench.calls.read = counted_read;
	bench.records = measure_setting("BENCH_AUDIT_RECORDS", 10000000);
	bench.start = env_now(env_system()) - bench.records * SPACING;
	measure_check(env_remove(env_system(), bench.dir, err), err);
	measure_check(config_read(NULL, &bench.config, err), err);
	write_trail(&bench);
	printf("  %-16s %6s %5s %12s %10s %10s\n", "medians", "blocks", "most", "bytes read", "open", "answer");
	measure(&bench, "why REFERENCE", ask_reference);
	measure(&bench, "why ADDRESS", ask_address);
	measure(&bench, "audit --sender", ask_sender);
	config_release(&bench.config);
	measure_check(env_remove(env_system(), bench.dir, err), err);
	return 0;
}
