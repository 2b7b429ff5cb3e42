/*
 * Records divided by some of their leading bits. Each producer fills a chunk for each partition; a full chunk stays in
 * memory while there is room, and otherwise goes to the partition's spill file, which is open only while it is used.
 */
#pragma once

#include "store/bulk/build/record.h"

#define PARTITION_MAX_BITS 8
#define PARTITION_MAX_CHUNK ((size_t)64 * 1024)

struct partition_options {
	struct env *env;
	const char *prefix; /* of the spill files' paths */
	uint64_t memory;
	unsigned producers, bits;
	bool keep_text;
};

struct partition_size {
	uint64_t records, bytes;
};

struct partitions;

/* The most bits by which so many producers can divide records in that much memory; at least RECORD_STATE_BITS. */
unsigned partitions_bits_within(uint64_t memory, unsigned producers);

int partitions_create(const struct partition_options *options, struct partitions **partitions_r, struct error *err);
/* Leaves the spill files of partitions that were not drained. */
void partitions_destroy(struct partitions **partitions);

/* Divides by the keys' first bits. One thread for each producer. `texts` may be NULL. */
int partitions_add_keys(struct partitions *partitions, unsigned producer, const struct key128 *keys,
			const struct slice *texts, size_t count, enum key_state state, struct error *err);
/* Adds to a partition of the caller's choice, in producer 0. */
int partitions_add_record(struct partitions *partitions, size_t index, struct key128 record, struct slice text,
			  struct error *err);
/* Ends the adding. What follows may be called only after it. */
void partitions_seal(struct partitions *partitions);

struct partition_size partition_size(const struct partitions *partitions, size_t index);
uint64_t partitions_memory(const struct partitions *partitions);
/* Moves all that is in memory to the spill files. */
int partitions_evict(struct partitions *partitions, struct error *err);

/* Shows the partition's records a chunk at a time, then lets go of them. One call for each partition. */
typedef int chunk_visitor(void *context, struct slice records, struct error *err);
int partition_drain(struct partitions *partitions, size_t index, chunk_visitor *visit, void *context,
		    struct error *err);
