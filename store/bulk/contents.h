/* A run's two files: `tables`, and the `contents` that describe it. docs/formats/run.md gives every byte. */
#pragma once

#include "base/env.h"
#include "store/bulk/key_block.h"
#include "store/bulk/table_filter.h"

#define RUN_CONTENTS_FILE "contents"
#define RUN_TABLES_FILE "tables"
#define RUN_HEADER_BYTES 28
#define INDEX_ENTRY_BYTES 20

/* A table is its blocks, then their index, then its filter. */
struct table_entry {
	struct key128 first, last;
	uint64_t offset, keys, text_bytes;
	uint32_t blocks, blocks_bytes;
	struct filter_shape shape;
	uint64_t filter_bytes, filter_checksum;
};

struct contents {
	uint64_t id; /* random; it seeds every checksum in `tables`, so that no part of another run passes */
	bool has_texts;
	enum filter_kind filter;
	uint64_t tables_bytes;
	struct table_entry *tables; /* in the order of their keys */
	size_t count;
};

void contents_encode(struct buf *out, const struct contents *contents);
/* The caller frees `tables`, also after a failure. `path` is for messages. */
int contents_decode(struct slice bytes, const char *path, struct contents *contents_r, struct error *err);
/* How `tables` begins. */
void contents_header(const struct contents *contents, char header_r[RUN_HEADER_BYTES]);

/* A piece of `tables` ends in a checksum of its other bytes, its run and its place. */
void piece_seal(char *piece, size_t size, uint64_t id, uint64_t offset);
bool piece_is_sound(const char *piece, size_t size, uint64_t id, uint64_t offset);

static inline uint64_t piece_checksum(const void *data, size_t size, uint64_t id, uint64_t offset)
{
	return checksum(data, size, id + offset);
}

static inline uint64_t table_index_bytes(const struct table_entry *table)
{
	return (uint64_t)table->blocks * INDEX_ENTRY_BYTES + CHECKSUM_BYTES;
}

static inline uint64_t table_filter_offset(const struct table_entry *table)
{
	return table->offset + table->blocks_bytes + table_index_bytes(table);
}
