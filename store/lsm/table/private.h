/* The inside of a table, for the files that read it. */
#pragma once

#include "store/lsm/table/block.h"
#include "store/lsm/table/index.h"
#include "store/lsm/table/table.h"

/* A table's least key among those that begin with some byte or a greater one. */
struct first_key {
	size_t len;
	char bytes[];
};

/* Salts are small numbers. */
#define FIRST_KEYS 32

struct table {
	_Atomic unsigned holders;
	struct env *env;
	struct table_info info;
	struct cache *cache;
	uint64_t cache_owner;
	struct read_counters *counters;
	/* Each is set once, by the first thread to have it ready. */
	_Atomic(struct file *) file;
	_Atomic(struct table_index *) index;
	_Atomic(struct bloom *) filter;
	_Atomic(struct first_key *) first_keys[FIRST_KEYS];
	_Atomic uint64_t unfiltered_lookups;
	atomic_bool damaged;
	char path[];
};

struct table_cursor {
	struct cell_cursor base;
	struct table *table;
	bool cached;
	struct error *damage;
	const struct table_index *index;
	size_t at; /* the place of `block` in the index */
	struct cache_block *block;
	struct block_reader reader;
};

int table_need_file(struct table *table, struct file **file_r, struct error *err);
int table_need_index(struct table *table, const struct table_index **index_r, struct error *err);
/* Remembers whether the error is damage, adds the way out, and returns -1. */
int table_failed(struct table *table, struct error *err);

/* For a cursor in the caller's own memory, which does not hold the table. */
struct table_cursor table_cursor_make(struct table *table, bool cached);
void table_cursor_clear(struct table_cursor *cursor);
