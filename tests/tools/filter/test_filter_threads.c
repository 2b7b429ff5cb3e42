/* The pipeline, and the two commands that share state through it. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "tests/support/unit.h"
#include "tools/filter/apply.h"
#include "tools/filter/dedup.h"
#include "tools/input/pipeline.h"

/* Gives its text in pieces of random length, and then the end or an error. */
struct trickle {
	struct slice rest;
	uint64_t seed;
	bool fails;
};

static ssize_t read_trickle(void *context, void *data, size_t len, struct error *err)
{
	struct trickle *trickle = context;
	size_t piece = 1 + random_below(&trickle->seed, 40);

	if (!trickle->rest.len && trickle->fails)
		return error_set(err, "the disk broke");
	piece = piece < trickle->rest.len ? piece : trickle->rest.len;
	memcpy(data, trickle->rest.data, piece);
	trickle->rest = slice_skip(trickle->rest, piece);
	return (ssize_t)piece;
}

static int hold_chunk(const void *context, void *worker, struct slice chunk, struct error *err)
{
	buf_clear(worker);
	buf_append_slice(worker, chunk);
	return memchr(chunk.data, '!', chunk.len) ? error_set(err, "a bad chunk") : 0;
}

static int append_chunk(void *context, void *worker, struct error *err)
{
	buf_append_slice(context, buf_slice(worker));
	return 0;
}

static void release_chunk(void *worker)
{
	buf_free(worker);
}

static void test_order_is_kept_up_to_a_failure(void **state)
{
	struct buf text = { 0 }, got = { 0 };
	struct pipeline_job job = { &got, sizeof(struct buf), hold_chunk, append_chunk, release_chunk };
	struct error err;

	for (int i = 0; i < 1000; i++)
		buf_printf(&text, "line %4d\n", i);

	struct trickle trickle = { buf_slice(&text), 1, true };
	struct records records = { "trickle", read_trickle, &trickle };

	assert_fails_with(pipeline_run(&records, &job, &err), "the disk broke");
	assert_slice(buf_slice(&got), buf_string(&text));

	text.data[5000] = '!';
	trickle.rest = buf_slice(&text);
	buf_clear(&got);
	assert_fails_with(pipeline_run(&records, &job, &err), "a bad chunk");
	assert_in_range(got.len, 4950, 5000);
	assert_true(slice_starts_with(buf_slice(&text), buf_slice(&got)));
	records_free(&records);
	buf_free(&text);
	buf_free(&got);
}

static void assert_written(int fd, struct slice wanted)
{
	char *got = malloc(wanted.len + 1);

	require(got);
	assert_int_equal(pread(fd, got, wanted.len + 1, 0), wanted.len);
	assert_memory_equal(got, wanted.data, wanted.len);
	free(got);
	close(fd);
}

static void test_csv_records_survive_any_cut(void **state)
{
	struct filter filter = { TOKENS_LINES, 1e-9 };
	struct apply apply = { TOKENS_LINES, &filter, NULL, "the\ntext", .output = memfd_create("output", 0) };
	struct buf text = { 0 }, wanted = { 0 };
	struct error err;

	assert_ok(filter_add_stage(&filter, 1, filter.rate, &err));
	bloom_add(&filter.stages[0].bloom, bloom_hash(slice_of("say\n\"yes\"")));
	buf_append_string(&text, "\nid;\"the\ntext\"\r\n");
	buf_append_slice(&wanted, buf_slice(&text));
	for (int i = 0; i < 500; i++) {
		buf_printf(&text, "%d;\"say\n\"\"yes\"\"\"\r\n%d;\"say\n\nno\"\nshort\n", i, i);
		buf_printf(&wanted, "%d;\"say\n\"\"yes\"\"\"\r\n", i);
	}
	buf_append_string(&text, "last;\"never\nclosed\n");

	struct trickle trickle = { buf_slice(&text), 2 };
	struct records records = { "trickle", read_trickle, &trickle };

	assert_ok(apply_run(&apply, &records, &err));
	assert_written(apply.output, buf_slice(&wanted));
	assert_true(apply.records == 1501 && apply.kept == 500 && apply.malformed == 1);
	assert_mentions(apply.first_malformed.text, "trickle:3004: a quote is never closed");
	records_free(&records);
	apply_free(&apply);
	filter_free(&filter);
	buf_free(&text);
	buf_free(&wanted);
}

/* Enough lines for a second stage, which is added while other threads probe and save. */
static void test_dedup_grows_under_its_threads(void **state)
{
	char path[PATH_MAX];
	struct dedup_settings settings = { memfd_create("input", 0), memfd_create("output", 0), -1, path, 1e-9, 0 };
	struct buf text = { 0 }, wanted = { 0 };
	struct filter filter;
	struct error err;

	assert_ok(path_format(path, &err, "%s/state", (char *)*state));
	for (int i = 0; i < 300000; i++) {
		buf_printf(&text, "%d\n%d\n", i, i % 2 ? i : i / 2);
		buf_printf(&wanted, "%d\n", i);
	}
	assert_ok(io_write(settings.input, buf_slice(&text), &err));
	lseek(settings.input, 0, SEEK_SET);
	assert_ok(dedup_run(&settings, &err));
	assert_written(settings.output, buf_slice(&wanted));
	assert_ok(filter_load(path, &filter, &err));
	assert_true(filter.stage_count == 2 && filter_summarize(&filter).tokens == 300000);
	close(settings.input);
	filter_free(&filter);
	buf_free(&text);
	buf_free(&wanted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_order_is_kept_up_to_a_failure),
		cmocka_unit_test(test_csv_records_survive_any_cut),
		scratch_test(test_dedup_grows_under_its_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
