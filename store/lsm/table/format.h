/* What the table's writer and reader share. See docs/formats/table.md. */
#pragma once

#include "base/coding.h"
#include "store/lsm/files/layout.h"

#define TABLE_MAGIC "BLMG-TAB"
#define TABLE_VERSION 1
#define SECTION_CHECKSUM_BYTES 8
#define TABLE_FOOTER_BYTES (16 + SECTION_CHECKSUM_BYTES)

static inline uint64_t section_seed(uint64_t table_number, uint64_t offset)
{
	return (table_number << 40) + offset;
}

/* Each block, the index, the filter and the footer is a section, and ends in this. */
static inline uint64_t section_checksum(const void *data, size_t len, uint64_t table_number, uint64_t offset)
{
	return checksum(data, len, section_seed(table_number, offset));
}

static inline void index_entry_encode(struct buf *index, struct slice last_key, size_t block_len)
{
	encode_slice(index, last_key);
	encode_varint(index, block_len);
}
