/* One thread's work of turning partitions into tables, within its share of the memory. */
#pragma once

#include "base/region.h"
#include "store/bulk/build/partitions.h"
#include "store/bulk/build/radix.h"
#include "store/bulk/build/run_writer.h"

/* What a sorter takes beside its `memory`. */
#define SORTER_OVERHEAD (RUN_WRITER_BUFFER + PARTITION_MAX_CHUNK + sizeof(struct radix_counts))

/* Partitions whose keys share `known` leading bits and are divided by the next `bits`. */
struct division {
	struct partitions *partitions;
	const char *prefix;
	unsigned known, bits;
	uint64_t leading_bits; /* those that records leave out, if they are known */
};

struct sorter {
	struct env *env;
	const struct builder_options *options;
	struct run_writer *writer;
	uint64_t memory, record_cost;

	struct region workspace;
	struct table_buffers buffers;
	uint64_t keys, conflicts; /* that it has written */
};

/* Gives its memory back. It can still be used. */
void sorter_free(struct sorter *sorter);
/* The memory in which so many records can be sorted and written. */
uint64_t sorter_need(const struct sorter *sorter, struct partition_size size);
/* Where the neighbouring partitions end that make one table with the one at `start`. */
size_t sorter_group_end(const struct sorter *sorter, const struct division *division, size_t start);
/* Writes such a group as a table or, if it is one partition too large for the memory, divides it again. */
int sorter_write(struct sorter *sorter, const struct division *division, size_t start, size_t end, struct error *err);
