/* Writes a run a table at a time. Threads may add tables at once and in any order, if their ranges do not overlap. */
#pragma once

#include "base/region.h"
#include "store/bulk/build/builder.h"
#include "store/bulk/key_block.h"

/* Fewer keys than this are not worth splitting into tables. */
#define SMALL_TABLE_KEYS 65536
/* The most memory that a table's keys may take, which keeps offsets within it to 32 bits. */
#define TABLE_MEMORY_MAX (UINT64_C(1) << 30)
/* What run_writer_add() takes whatever the count. */
#define RUN_WRITER_BUFFER ((size_t)256 * 1024)

struct run_writer;

/* What one thread keeps from table to table, since unmapping memory interrupts the others; { 0 } is ready for use. */
struct table_buffers {
	struct buf index, out;
	struct region filter;
};

void table_buffers_free(struct table_buffers *buffers);

/* Creates the folder. */
int run_writer_create(struct env *env, const char *path, const struct builder_options *options,
		      struct run_writer **writer_r, struct error *err);
void run_writer_destroy(struct run_writer **writer);

/* The memory that each key takes in a `struct sorted_keys` and while it is written, apart from its text. */
uint64_t run_writer_key_cost(const struct run_writer *writer);
/* No keys make no table. */
int run_writer_add(struct run_writer *writer, const struct sorted_keys *sorted, struct table_buffers *buffers,
		   struct error *err);
/* Writes the contents, and syncs both files and the folder. */
int run_writer_finish(struct run_writer *writer, struct error *err);
