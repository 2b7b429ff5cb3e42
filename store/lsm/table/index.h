/* Where a table's sections lie, and reading them. */
#pragma once

#include "store/bloom/bloom.h"
#include "store/lsm/files/table_info.h"
#include "store/lsm/table/format.h"

struct table_section {
	uint64_t offset, len; /* without the checksum that follows */
};

struct indexed_block {
	struct slice last_key;
	struct table_section section;
};

struct table_index {
	struct file *file; /* not its own */
	uint64_t number;
	struct indexed_block *blocks;
	size_t block_count;
	struct table_section filter;
	struct bloom_shape filter_shape;
	uint64_t filter_prefix;
	char *bytes;
};

/* Checks the file's size, signature, footer and index. */
int table_index_read(struct file *file, const struct table_info *info, struct table_index **index_r, struct error *err);
void table_index_free(struct table_index **index);

/* The first block that may hold the key or a later one, else the count. */
size_t table_index_find(const struct table_index *index, struct slice key);
/* Reads and checks a section, into room for it and its checksum. */
int table_index_read_section(const struct table_index *index, struct table_section section, char *scratch,
			     struct error *err);
/* The caller frees the filter even after a failure. */
int table_index_read_filter(const struct table_index *index, struct bloom *filter_r, struct error *err);
