/* The input is the length of `contents` in two bytes, then that file, then `tables`. Its checksums are mended first. */
#include "tests/fuzz/fuzz.h"

#include "store/bulk/run_parts.h"

enum { CONTENTS, TABLES };

struct two_files {
	struct env env;
	struct buf bytes[2];
};

static int open_file(struct env *env, const char *path, enum open_mode mode)
{
	return strstr(path, RUN_TABLES_FILE) ? TABLES : CONTENTS;
}

static void close_file(struct env *env, int handle)
{
}

static int64_t file_length(struct env *env, int handle)
{
	return (int64_t)((struct two_files *)env)->bytes[handle].len;
}

static int64_t read_file(struct env *env, int handle, void *data, size_t len, uint64_t offset)
{
	const struct buf *bytes = &((struct two_files *)env)->bytes[handle];

	if (offset >= bytes->len)
		return 0;
	len = smaller(len, bytes->len - offset);
	memcpy(data, bytes->data + offset, len);
	return (int64_t)len;
}

static void mend_table(struct table_entry *table, uint64_t id, char *file)
{
	uint64_t index_at = table->offset + table->blocks_bytes, filter_at = table_filter_offset(table);

	for (size_t i = 0; i < table->blocks; i++) {
		struct block_place place = run_block_place(table, file + index_at, i);

		if (place.size >= CHECKSUM_BYTES && place.offset + place.size <= index_at)
			piece_seal(file + place.offset, place.size, id, place.offset);
	}
	piece_seal(file + index_at, table_index_bytes(table), id, index_at);
	table->filter_checksum = piece_checksum(file + filter_at, table->filter_bytes, id, filter_at);
}

static void mend_checksums(struct buf bytes[2])
{
	struct contents contents;
	struct error err;

	piece_seal(bytes[CONTENTS].data, bytes[CONTENTS].len, 0, 0);
	if (contents_decode(buf_slice(&bytes[CONTENTS]), "", &contents, &err) == 0 &&
	    contents.tables_bytes <= bytes[TABLES].len) {
		bytes[TABLES].len = contents.tables_bytes;
		contents_header(&contents, bytes[TABLES].data);
		for (size_t i = 0; i < contents.count; i++)
			mend_table(&contents.tables[i], contents.id, bytes[TABLES].data);
		buf_clear(&bytes[CONTENTS]);
		contents_encode(&bytes[CONTENTS], &contents);
	}
	free(contents.tables);
}

struct reading {
	struct bulk *bulk;
	bool verified;
};

/* In a run that verifies, a lookup finds each key that a scan shows. */
static int look_up(void *context, const struct bulk_item *item, struct error *err)
{
	const struct reading *reading = context;
	struct key128 keys[] = { item->key, { item->key.high + item->key.low % 4096, ~item->key.low } };
	enum key_state states[COUNT_OF(keys)];
	bool right = bulk_get(reading->bulk, keys, COUNT_OF(keys), states, err) == 0 &&
		     states[0] == (item->state == KEY_DELETED ? KEY_ABSENT : item->state);

	if (reading->verified && !right)
		abort();
	return 0;
}

static void read_run(struct run *run)
{
	struct error err;
	struct reading reading = { .verified = run_verify(run, &err) == 0 };

	if (bulk_create(&run, 1, &reading.bulk, &err) < 0)
		abort();
	for (size_t i = 0; i < run->contents.count; i++)
		bulk_get(reading.bulk, &run->tables[i].last, 1, &(enum key_state){ KEY_ABSENT }, &err);
	for (int pass = 0; pass < 2; pass++) {
		int visited = bulk_visit_all(reading.bulk, NULL, look_up, &reading, &err);

		if ((bulk_warm(reading.bulk, NULL, &err) < 0 || visited < 0) && reading.verified)
			abort();
	}
	bulk_release(&reading.bulk);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct env_calls calls = { open_file, close_file, read_file, .size = file_length };
	struct two_files files = { { &calls } };
	size_t contents_len = size > 2 ? load_le16(data) : 0;
	struct run *run = NULL;
	struct error err;

	if (contents_len < CHECKSUM_BYTES || contents_len > size - 2)
		return 0;
	buf_append(&files.bytes[CONTENTS], data + 2, contents_len);
	buf_append(&files.bytes[TABLES], data + 2 + contents_len, size - 2 - contents_len);
	mend_checksums(files.bytes);
	if (run_open(&files.env, "run", NULL, NULL, &run, &err) == 0)
		read_run(run);
	run_release(&run);
	buf_free(&files.bytes[CONTENTS]);
	buf_free(&files.bytes[TABLES]);
	return 0;
}
