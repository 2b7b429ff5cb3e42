/*
 * The store beside RocksDB, in a scratch folder given as the argument. Both get the same input and the default
 * configuration's blocks and caches. BENCH_KEYS, BENCH_READS, BENCH_SYNCS, BENCH_VERDICTS and BENCH_WRITES set the
 * sizes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/thread.h"
#include "bench/common/measure.h"
#include "bench/store/engine.h"

enum { OURS, THEIRS, SIDES, ROUNDS = 5, WRITERS = 8, VERDICTS_A_BATCH = 100, GROWTH_STEPS = 10 };

struct side {
	const struct engine *engine;
	char dir[PATH_MAX];
	void *db;
	uint64_t written;
};

struct bench {
	struct config *config;
	struct side sides[SIDES];
};

static double processor_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

static void side_open(const struct bench *bench, struct side *side)
{
	struct error err;

	measure_check(env_remove(env_system(), side->dir, &err), &err);
	measure_check(env_make_dir(env_system(), side->dir, &err), &err);
	side->db = side->engine->open(side->dir, bench->config);
	side->written = 0;
}

static void side_close(struct side *side)
{
	struct error err;

	side->engine->close(side->db);
	measure_check(env_remove(env_system(), side->dir, &err), &err);
}

static uint64_t bytes_under(const char *path)
{
	struct buf names = { 0 };
	struct stat status;
	struct error err;
	char inner[PATH_MAX];
	uint64_t total = 0;

	measure_check(stat(path, &status) < 0 ? error_sys(&err, errno, "%s", path) : 0, &err);
	if (!S_ISDIR(status.st_mode))
		return (uint64_t)status.st_size;
	measure_check(env_list_dir(env_system(), path, &names, &err), &err);
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1) {
		measure_check(path_format(inner, &err, "%s/%s", path, names.data + at), &err);
		total += bytes_under(inner);
	}
	buf_free(&names);
	return total;
}

/* `work` does so many things on one side. The sides take turns, so that a drift in the machine's speed falls on both.
 */
static void race(struct bench *bench, const char *what, void (*work)(struct side *, uint64_t), uint64_t count,
		 double target)
{
	double costs[SIDES][ROUNDS], cost[SIDES];

	count = count / ROUNDS + 1;
	for (size_t turn = 0; turn < ROUNDS * SIDES; turn++) {
		double start = measure_now();

		work(&bench->sides[turn % SIDES], count);
		costs[turn % SIDES][turn / SIDES] = (measure_now() - start) * 1e6 / (double)count;
	}
	for (size_t i = 0; i < SIDES; i++) {
		cost[i] = measure_median(costs[i], ROUNDS);
		printf("  %-10s %9.2f us each\n", bench->sides[i].engine->name, cost[i]);
	}
	measure_report(what, cost[THEIRS] / cost[OURS], target, true);
}

static void read_present_keys(struct side *side, uint64_t count)
{
	uint64_t salt = (uint64_t)(measure_now() * 1e6);
	struct error err;

	for (uint64_t i = 0; i < count; i++)
		if (!side->engine->contains(side->db, measure_key(measure_key(salt + i).low % side->written)))
			measure_check(error_set(&err, "%s missed a key", side->engine->name), &err);
}

static void compare_bulk(struct bench *bench, uint64_t count, uint64_t reads)
{
	struct key128 *keys = engine_allocate(count, sizeof(*keys));
	double seconds[SIDES], bytes[SIDES];

	printf("%s digest keys, given unsorted, on one thread\n", format_count(count).text);
	for (uint64_t i = 0; i < count; i++)
		keys[i] = measure_key(i);
	for (size_t i = 0; i < SIDES; i++) {
		struct side *side = &bench->sides[i];

		side_open(bench, side);

		double start = measure_now(), processor = processor_seconds();
		double sorting = side->engine->ingest(side->db, keys, count), each = 1e9 / (double)count;

		seconds[i] = measure_now() - start;
		bytes[i] = (double)bytes_under(side->dir);
		side->written = count;
		printf("  %-10s %9.1f ns a key (%.1f of processor), %.2f bytes a key", side->engine->name,
		       seconds[i] * each, (processor_seconds() - processor) * each, bytes[i] / (double)count);
		if (sorting > 0)
			printf("; sorting for it took %.1f of the ns", sorting * each);
		putchar('\n');
	}
	free(keys);
	measure_report("bulk ingest, times as fast", seconds[THEIRS] / seconds[OURS], 3, true);
	measure_report("disk, share of RocksDB's", bytes[OURS] / bytes[THEIRS], 0.6, false);

	/* Both read from the page cache, which RocksDB's writer empties behind itself. */
	for (size_t i = 0; i < SIDES; i++) {
		bench->sides[i].engine->warm(bench->sides[i].db);
		read_present_keys(&bench->sides[i], count / 25);
	}
	race(bench, "a present key read, times as fast", read_present_keys, reads, 1.5);
	for (size_t i = 0; i < SIDES; i++)
		side_close(&bench->sides[i]);
}

static void write_listings(struct side *side, uint64_t count, bool sync)
{
	char key[32] = "local", value[64];

	for (uint64_t i = 0; i < count; i++) {
		key128_save(key + 8, measure_key(side->written++));
		memset(value, key[8], sizeof(value));

		struct engine_write write = { FAMILY_LISTINGS, slice_make(key, sizeof(key)),
					      slice_make(value, sizeof(value)) };

		side->engine->write(side->db, &write, 1, sync);
	}
}

static void write_synced(struct side *side, uint64_t count)
{
	write_listings(side, count, true);
}

struct writer {
	pthread_t thread;
	struct side side;
	uint64_t count;
};

static void *run_writer(void *argument)
{
	struct writer *writer = argument;

	write_synced(&writer->side, writer->count);
	return NULL;
}

static void write_synced_together(struct side *side, uint64_t count)
{
	struct writer writers[WRITERS];
	struct error err;

	for (size_t i = 0; i < WRITERS; i++) {
		writers[i] = (struct writer){ .side = *side, .count = (count + i) / WRITERS };
		side->written += writers[i].count;
		measure_check(thread_start(&writers[i].thread, "writer", run_writer, &writers[i], &err), &err);
	}
	for (size_t i = 0; i < WRITERS; i++)
		pthread_join(writers[i].thread, NULL);
}

/* Each verdict goes under a salt and a reversed time, and again under its sender's digest. Each batch is synced. */
static void write_verdicts(struct side *side, uint64_t count)
{
	struct engine_write writes[2 * VERDICTS_A_BATCH];
	char keys[VERDICTS_A_BATCH][25], value[160];

	memset(value, 'v', sizeof(value));
	for (uint64_t done = 0; done < count;) {
		size_t at = 0;

		for (; at < VERDICTS_A_BATCH && done < count; at++, done++, side->written++) {
			char *key = keys[at];

			key128_save(key, measure_key(side->written));
			key[16] = (char)(key[0] & 7);
			save_be64(key + 17, UINT64_MAX - side->written);
			writes[2 * at] =
				(struct engine_write){ FAMILY_AUDIT_TIME, { key + 16, 9 }, { value, sizeof(value) } };
			writes[2 * at + 1] =
				(struct engine_write){ FAMILY_AUDIT_ADDRESS, { key, 25 }, { value, sizeof(value) } };
		}
		side->engine->write(side->db, writes, 2 * at, true);
	}
}

static void compare_writes(struct bench *bench, uint64_t syncs)
{
	for (size_t i = 0; i < SIDES; i++)
		side_open(bench, &bench->sides[i]);
	race(bench, "synced single writes, times as fast", write_synced, syncs, 1);
	race(bench, "the same from 8 threads, times as fast", write_synced_together, 4 * syncs, 1);
	for (size_t i = 0; i < SIDES; i++)
		side_close(&bench->sides[i]);
}

/* One side at a time, since each goes on compacting after its last write. */
static void compare_audit(struct bench *bench, uint64_t count)
{
	double seconds[SIDES];

	printf("%s verdicts, in synced batches of %d\n", format_count(count).text, VERDICTS_A_BATCH);
	for (size_t i = 0; i < SIDES; i++) {
		struct side *side = &bench->sides[i];

		side_open(bench, side);

		double start = measure_now(), processor = processor_seconds(), each = 1e6 / (double)count;

		write_verdicts(side, count);
		seconds[i] = measure_now() - start;
		printf("  %-10s %9.2f us a verdict (%.2f of processor)\n", side->engine->name, seconds[i] * each,
		       (processor_seconds() - processor) * each);
		side_close(side);
	}
	measure_report("audit-shaped batches, times as fast", seconds[THEIRS] / seconds[OURS], 1, true);
}

/* The costs are averages from the first write on, so that a large compaction counts wherever it falls. */
static void measure_growth(struct bench *bench, uint64_t count)
{
	struct side *side = &bench->sides[OURS];
	double memory[GROWTH_STEPS] = { 0 }, cost[GROWTH_STEPS], start = measure_now(), processor = processor_seconds();

	printf("%12s %12s %12s %16s\n", "writes", "peak memory", "us a write", "us of processor");
	side_open(bench, side);
	for (size_t step = 0; step < GROWTH_STEPS; step++) {
		for (size_t sample = 0; sample < 100; sample++) {
			write_listings(side, count / GROWTH_STEPS / 100, false);

			double resident = (double)measure_resident_bytes();

			memory[step] = resident > memory[step] ? resident : memory[step];
		}
		cost[step] = (processor_seconds() - processor) * 1e6 / (double)side->written;
		printf("%12s %12s %12.2f %16.2f\n", format_count(side->written).text,
		       format_size((uint64_t)memory[step]).text, (measure_now() - start) * 1e6 / (double)side->written,
		       cost[step]);
	}
	side_close(side);
	printf("after ten times the writes: %.2f times the memory, %.2f times the processor time for each\n",
	       memory[GROWTH_STEPS - 1] / memory[0], cost[GROWTH_STEPS - 1] / cost[0]);
}

static uint64_t size_setting(const char *name, uint64_t usual)
{
	uint64_t size = measure_setting(name, usual);
	struct error err;

	measure_check(size && size < 1000 ? error_set(&err, "%s must be 1000 or more, or 0 to skip", name) : 0, &err);
	return size;
}

int main(int argc, char **argv)
{
	struct bench bench = { .sides = { { &engine_store }, { &engine_rocksdb } } };
	uint64_t keys = size_setting("BENCH_KEYS", 50000000), writes = size_setting("BENCH_WRITES", 10000000);
	uint64_t syncs = size_setting("BENCH_SYNCS", 5000), verdicts = size_setting("BENCH_VERDICTS", 1000000);
	struct error err;

	measure_check(argc == 2 ? 0 : error_set(&err, "usage: bench_store SCRATCH-FOLDER"), &err);
	measure_check(config_read(NULL, &bench.config, &err), &err);
	for (size_t i = 0; i < SIDES; i++)
		measure_check(path_format(bench.sides[i].dir, &err, "%s/%s", argv[1], bench.sides[i].engine->name),
			      &err);
	/* First, while nothing else has touched the heap. */
	if (writes)
		measure_growth(&bench, writes);
	if (keys)
		compare_bulk(&bench, keys, measure_setting("BENCH_READS", 1000000));
	if (syncs)
		compare_writes(&bench, syncs);
	if (verdicts)
		compare_audit(&bench, verdicts);
	config_release(&bench.config);
	return 0;
}
