#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include "base/coding.h"
#include "base/units.h"
#include "tests/support/unit.h"
#include "tests/tools/loader/transcript.h"

#define TEXT "ann@spam.example\nbob@spam.example\ncarl@spam.example\n"

struct packer {
	int format, filter;
};

static const struct packer gzip = { ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP };
static const struct packer zip = { ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE };
static const struct packer packers[] = {
	{ ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP }, { ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2 },
	{ ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ },   { ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD },
	{ ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE }, { ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP },
};

static la_ssize_t collect(struct archive *archive, void *out, const void *data, size_t len)
{
	buf_append(out, data, len);
	return len;
}

/* Appends an archive in which each of the names, which spaces part, has the same content. */
static void pack(struct buf *out, const struct packer *packer, const char *names, struct slice content)
{
	struct archive *archive = archive_write_new();
	struct slice rest = slice_of(names), name;

	require(archive_write_set_format(archive, packer->format) == ARCHIVE_OK);
	require(archive_write_add_filter(archive, packer->filter) == ARCHIVE_OK);
	archive_write_set_bytes_in_last_block(archive, 1);
	require(archive_write_open(archive, out, NULL, collect, NULL) == ARCHIVE_OK);
	while (slice_next_word(&rest, " ", &name)) {
		struct archive_entry *entry = archive_entry_new();
		char path[64];

		slice_copy(name, path, sizeof(path));
		archive_entry_set_pathname(entry, path);
		archive_entry_set_filetype(entry, AE_IFREG);
		archive_entry_set_size(entry, content.len);
		require(archive_write_header(archive, entry) == ARCHIVE_OK);
		require(archive_write_data(archive, content.data, content.len) == (la_ssize_t)content.len);
		archive_entry_free(entry);
	}
	require(archive_write_free(archive) == ARCHIVE_OK);
}

/* Gives the checksum of what it holds, read a little at a time unless it is large. */
static int unpack(struct slice bytes, uint64_t *sum_r, struct error *err)
{
	char piece[64 * KIB];
	struct input *input;
	ssize_t got;

	if (input_from_bytes(bytes, &input, err) < 0)
		return -1;
	while ((got = input_read(input, piece, bytes.len < KIB ? 7 : sizeof(piece), err)) > 0)
		;
	*sum_r = input_checksum(input);
	input_close(&input);
	return (int)got;
}

static void assert_unpacks_to(const struct buf *packed, const char *text)
{
	struct error err;
	uint64_t sum;

	assert_ok(unpack(buf_slice(packed), &sum, &err));
	assert_int_equal(sum, checksum(text, strlen(text), 0));
}

static void test_a_cut_anywhere_past_the_magic_is_noticed(void **state)
{
	for (size_t i = 0; i < COUNT_OF(packers); i++) {
		struct buf packed = { 0 };
		struct error err;
		uint64_t sum;

		pack(&packed, &packers[i], "list.txt", slice_of(TEXT));
		assert_unpacks_to(&packed, TEXT);
		for (size_t len = 10; len < packed.len; len++)
			assert_fails_with(unpack(slice_make(packed.data, len), &sum, &err), "cut short");
		buf_free(&packed);
	}
}

static void test_a_flipped_bit_never_changes_the_text(void **state)
{
	for (size_t i = 0; i < COUNT_OF(packers); i++) {
		struct buf packed = { 0 };
		struct error err;
		uint64_t sum;

		/* libarchive writes zstd without its optional checksum. */
		if (packers[i].filter == ARCHIVE_FILTER_ZSTD)
			continue;
		pack(&packed, &packers[i], "list.txt", slice_of(TEXT));
		for (size_t at = 10; at < packed.len; at++) {
			packed.data[at] ^= 4;
			require(unpack(buf_slice(&packed), &sum, &err) < 0 || sum == checksum(TEXT, strlen(TEXT), 0));
			packed.data[at] ^= 4;
		}
		buf_free(&packed);
	}
}

static void test_joined_streams(void **state)
{
	for (size_t i = 0; packers[i].format == ARCHIVE_FORMAT_RAW; i++) {
		struct buf packed = { 0 };
		struct error err;
		uint64_t sum;

		pack(&packed, &packers[i], "a", slice_of(TEXT));
		size_t first = packed.len;

		pack(&packed, &packers[i], "b", slice_of(TEXT));
		buf_append(&packed, "\0\0\0\0", 4);
		assert_unpacks_to(&packed, TEXT TEXT);
		assert_fails_with(unpack(slice_make(packed.data, first + 1), &sum, &err), "cut short");
		buf_append_string(&packed, TEXT);
		assert_fails_with(unpack(buf_slice(&packed), &sum, &err), "damaged");
		buf_free(&packed);
	}
}

static void test_an_archive_must_hold_one_file(void **state)
{
	static const struct {
		const char *names, *message;
	} archives[] = {
		{ "__MACOSX/._list list a/.DS_Store", NULL },
		{ "list README", "more than one file (list, README)" },
		{ "Thumbs.db", "holds no file" },
		{ "[Content_Types].xml xl/workbook.xml", "the spreadsheet is damaged" },
		{ "mimetype content.xml", "not an .xlsx spreadsheet" },
	};

	for (size_t i = 0; i < COUNT_OF(archives); i++) {
		struct buf packed = { 0 };
		struct error err;
		uint64_t sum;

		pack(&packed, &zip, archives[i].names, slice_of(TEXT));
		if (archives[i].message)
			assert_fails_with(unpack(buf_slice(&packed), &sum, &err), archives[i].message);
		else
			assert_unpacks_to(&packed, TEXT);
		buf_free(&packed);
	}
}

static void test_nesting_is_limited(void **state)
{
	struct buf layers[5] = { 0 };
	struct error err;
	uint64_t sum;

	buf_append_string(&layers[0], TEXT);
	for (size_t i = 1; i < COUNT_OF(layers); i++)
		pack(&layers[i], i % 2 ? &gzip : &zip, "list", buf_slice(&layers[i - 1]));
	assert_unpacks_to(&layers[3], TEXT);
	assert_fails_with(unpack(buf_slice(&layers[4]), &sum, &err), "nested more than 3 deep");
	for (size_t i = 0; i < COUNT_OF(layers); i++)
		buf_free(&layers[i]);
}

static void test_expansion_is_limited(void **state)
{
	const struct packer zstd = { ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD };
	struct buf packed = { 0 };
	char *blank = malloc(MIB);
	struct error err;
	uint64_t sum;

	require(blank);
	memset(blank, '\n', MIB);
	for (int i = 0; i < 80; i++)
		pack(&packed, &zstd, "list", slice_make(blank, MIB));
	assert_fails_with(unpack(buf_slice(&packed), &sum, &err), "expands to over 500 times");
	free(blank);
	buf_free(&packed);
}

/* The writer stays open, so a read that waited for more would never return. */
static void test_a_slow_pipe_is_passed_on(void **state)
{
	struct input *input;
	struct error err;
	char line[64];
	int ends[2];

	require(pipe(ends) == 0 && write(ends[1], "P\n", 2) == 2);
	assert_ok(input_open(ends[0], "pipe", &input, &err));
	assert_int_equal(input_read(input, line, sizeof(line), &err), 2);
	close(ends[1]);
	assert_int_equal(input_read(input, line, sizeof(line), &err), 0);
	input_close(&input);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_cut_anywhere_past_the_magic_is_noticed),
		cmocka_unit_test(test_a_flipped_bit_never_changes_the_text),
		cmocka_unit_test(test_joined_streams),
		cmocka_unit_test(test_an_archive_must_hold_one_file),
		cmocka_unit_test(test_nesting_is_limited),
		cmocka_unit_test(test_expansion_is_limited),
		cmocka_unit_test(test_a_slow_pipe_is_passed_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
