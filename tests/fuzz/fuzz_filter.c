/* The first byte chooses: a filter's file, or records with a kind of token and perhaps a field. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/env.h"
#include "base/io.h"
#include "tests/fuzz/fuzz.h"
#include "tools/filter/apply.h"

#define LAYER_COUNT_AT 13
#define FIXED_SIZE 22
#define LAYER_SIZE 34

static void require(bool holds)
{
	if (!holds)
		abort();
}

/* With its header's checksum made right, a mutated file gets as far as the checks behind that. */
static void mend_checksum(struct buf *file)
{
	size_t size =
		file->len > FIXED_SIZE ? FIXED_SIZE + LAYER_SIZE * (uint8_t)file->data[LAYER_COUNT_AT] : SIZE_MAX / 2;

	if (size + 8 <= file->len)
		save_le64(file->data + size, checksum(file->data, size, 0));
}

static void load_file(struct slice content)
{
	int fd = memfd_create("filter", 0);
	struct buf file = { 0 };
	char path[PATH_MAX];
	struct filter filter;
	struct error err;

	buf_append_slice(&file, content);
	mend_checksum(&file);
	require(io_write(fd, buf_slice(&file), &err) == 0 && path_format(path, &err, "/proc/self/fd/%d", fd) == 0);
	if (filter_load(path, &filter, &err) == 0) {
		struct filter_summary summary = filter_summarize(&filter);
		struct key128 key = bloom_hash(content);
		bool maybe = false;

		require(summary.expected_rate >= 0 && summary.expected_rate <= 1);
		bloom_add(&filter.stages[0].bloom, key);
		filter_probe(&filter, 0, filter.stage_count, &key, 1, &maybe);
		require(maybe);
		filter_free(&filter);
	}
	buf_free(&file);
	close(fd);
}

static ssize_t read_text(void *context, void *data, size_t len, struct error *err)
{
	struct slice *rest = context;
	size_t piece = rest->len < 61 ? rest->len : 61;

	memcpy(data, rest->data, piece);
	*rest = slice_skip(*rest, piece);
	return (ssize_t)piece;
}

/* No token is in an empty set, so the inverse must give back every byte. */
static void pass_records(enum token_kind tokens, const char *field, struct slice content)
{
	struct key_set empty = { 0 };
	struct apply apply = { tokens, NULL, &empty, field, FIELD_GUESS, true, memfd_create("output", 0) };
	struct slice rest = content;
	struct records records = { "input", read_text, &rest };
	char *got = calloc(content.len + 1, 1);
	struct error err;

	require(got);
	if (apply_run(&apply, &records, &err) == 0) {
		require(pread(apply.output, got, content.len + 1, 0) == (ssize_t)content.len);
		require(memcmp(got, content.data, content.len) == 0);
	}
	free(got);
	close(apply.output);
	records_free(&records);
	apply_free(&apply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size && data[0] == 'F')
		load_file(slice_make(data + 1, size - 1));
	else if (size)
		pass_records(TOKENS_WORDS + data[0] % 3, data[0] % 2 ? "Text" : NULL, slice_make(data + 1, size - 1));
	return 0;
}
