/*
 * The input is the active WAL of a store, and its checksums are mended. If the store opens, it must take a write and a
 * compaction and lose no key.
 */
#include "store/lsm/files/layout.h"
#include "store/lsm/files/manifest.h"
#include "tests/fuzz/fuzz.h"
#include "tests/store/lsm/bed.h"

#define NUMBER 1
#define HEADER_BYTES 44
#define RECORD_HEAD_BYTES 20

static void mend_checksums(char *bytes, size_t size)
{
	uint64_t chain = NUMBER;

	for (size_t at = SIGNATURE_BYTES; at < HEADER_BYTES && size >= HEADER_BYTES; at += 16)
		save_le64(bytes + at + 8, checksum(bytes + at, 8, NUMBER));
	for (size_t at = HEADER_BYTES, len; at + RECORD_HEAD_BYTES <= size; at += len + 8) {
		if (load_le64(bytes + at) == at) {
			save_le64(bytes + at + 8, checksum(bytes + at, 8, NUMBER));
			len = 8;
			continue;
		}
		len = RECORD_HEAD_BYTES + (size_t)load_le32(bytes + at);
		if (len == RECORD_HEAD_BYTES || at + len + 8 > size)
			break;
		chain = checksum(bytes + at, len, chain);
		save_le64(bytes + at + len, chain);
	}
}

static void lay_out_store(struct bed *bed, const uint8_t *data, size_t size)
{
	struct manifest manifest = { 1, NUMBER + 1, 0, 0, NUMBER, { { "first" }, { "second" } }, 2 };
	struct buf bytes = { 0 };
	struct error err;
	bool in_doubt;

	buf_append(&bytes, data, size);
	mend_checksums(bytes.data, size);
	assert_ok(env_make_dir(bed->env, BED_DIR, &err));
	put_file(bed->env, BED_DIR "/000001.wal", buf_slice(&bytes));
	assert_ok(manifest_save(bed->env, BED_DIR, &manifest, &in_doubt, &err));
	buf_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	void *state;

	bed_setup(&state);

	struct bed *bed = state;

	lay_out_store(bed, data, size);
	if (store_open(bed->env, BED_DIR, &bed->options, &bed->store, &err) == 0) {
		size_t keys = count_keys(bed->store, 0);

		bed_put(bed, 1, "key", "value");
		assert_ok(store_compact(bed->store, 0, &err));
		bed_open(bed);
		assert_holds(bed->store, 1, "key", "value");
		require(count_keys(bed->store, 0) == keys);
	} else {
		require(error_is_lasting(&err));
	}
	bed_teardown(&state);
	return 0;
}
