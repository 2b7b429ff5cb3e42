#include "store/bulk/build/partitions.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/region.h"

#define MIN_CHUNK ((size_t)4096)
/* The chunks being filled take at most this share of the memory. */
#define FILLING_SHARE 4
/* Between chunks in memory, so that the places being written do not all fall in the same few sets of the cache. */
#define STAGGER 64
/* Neighbouring partitions share slabs, which go back to the system once those are drained, to hold the output. */
#define MOST_GROUPS 8
/* A slab should fill a huge page, and the kernel limits a process's mappings. */
#define LEAST_SLAB ((size_t)2 * 1024 * 1024)
#define MOST_SLABS 8192

/* It goes to the spill file as it is, since only this process reads it back. */
struct chunk {
	uint64_t checksum; /* of all that follows */
	struct chunk *next;
	uint64_t bytes;
	_Alignas(16) char data[];
};

/* The chunk that a producer is filling for one partition. */
struct head {
	char *at, *end;
	char *last; /* the latest record, or NULL */
	uint64_t last_high; /* its upper half, which saves a cache miss */
	struct chunk *chunk;
	uint64_t records;
};

/* One producer's memory for one group of partitions. */
struct supply {
	struct region *slabs; /* each with a chunk for every partition of the group */
	size_t count, capacity;
	size_t spare; /* chunks not yet used in the last slab */
};

struct producer {
	struct head *heads; /* NULL until it is used */
	struct supply supplies[MOST_GROUPS];
};

struct partition {
	pthread_mutex_t mutex;
	struct chunk *held;
	uint64_t spilled_chunks;
	struct partition_size size;
};

struct partitions {
	struct partition_options options;
	char prefix[PATH_MAX];
	size_t count, groups, group_size, chunk_size, slab_size;
	_Atomic int64_t slabs_left; /* beyond the first of each supply */
	atomic_size_t drained[MOST_GROUPS];
	struct producer *producers;
	struct partition each[];
};

unsigned partitions_bits_within(uint64_t memory, unsigned producers)
{
	unsigned bits = PARTITION_MAX_BITS;

	while (bits > RECORD_STATE_BITS && (producers * MIN_CHUNK << bits) > memory / FILLING_SHARE)
		bits--;
	return bits;
}

int partitions_create(const struct partition_options *options, struct partitions **partitions_r, struct error *err)
{
	size_t count = (size_t)1 << options->bits;
	struct partitions *partitions = calloc(1, sizeof(*partitions) + count * sizeof(struct partition));

	if (!partitions)
		return error_no_memory(err);

	size_t chunk_size = options->memory / FILLING_SHARE / options->producers / count / MIN_CHUNK * MIN_CHUNK;

	partitions->options = *options;
	partitions->count = count;
	partitions->chunk_size = smaller(larger(chunk_size, MIN_CHUNK), PARTITION_MAX_CHUNK);
	partitions->groups = MOST_GROUPS;
	while (partitions->groups > 1 &&
	       count / partitions->groups * partitions->chunk_size < larger(LEAST_SLAB, options->memory / MOST_SLABS))
		partitions->groups /= 2;
	partitions->group_size = count / partitions->groups;
	partitions->slab_size = partitions->group_size * (partitions->chunk_size + STAGGER);
	partitions->slabs_left =
		(int64_t)(options->memory / partitions->slab_size) - (int64_t)(options->producers * partitions->groups);
	for (size_t i = 0; i < count; i++)
		pthread_mutex_init(&partitions->each[i].mutex, NULL);
	partitions->producers = calloc(options->producers, sizeof(struct producer));
	if ((partitions->producers ? path_format(partitions->prefix, err, "%s", options->prefix)
				   : error_no_memory(err)) < 0) {
		partitions_destroy(&partitions);
		return -1;
	}
	*partitions_r = partitions;
	return 0;
}

static void free_group(struct partitions *partitions, size_t group)
{
	for (size_t i = 0; partitions->producers && i < partitions->options.producers; i++) {
		struct supply *supply = &partitions->producers[i].supplies[group];

		for (size_t slab = 0; slab < supply->count; slab++)
			region_free(&supply->slabs[slab]);
		free(supply->slabs);
		*supply = (struct supply){ 0 };
	}
}

static void free_producers(struct partitions *partitions)
{
	for (size_t group = 0; group < partitions->groups; group++)
		free_group(partitions, group);
	for (size_t i = 0; partitions->producers && i < partitions->options.producers; i++) {
		free(partitions->producers[i].heads);
		partitions->producers[i].heads = NULL;
	}
}

void partitions_destroy(struct partitions **partitions)
{
	if (!*partitions)
		return;
	free_producers(*partitions);
	free((*partitions)->producers);
	free(*partitions);
	*partitions = NULL;
}

static int spill_path(const struct partitions *partitions, size_t index, char path_r[PATH_MAX], struct error *err)
{
	return path_format(path_r, err, "%s-%02zx", partitions->prefix, index);
}

static uint64_t chunk_checksum(const struct partitions *partitions, const struct chunk *chunk, size_t index,
			       uint64_t number)
{
	return checksum((const char *)chunk + sizeof(chunk->checksum), partitions->chunk_size - sizeof(chunk->checksum),
			number * partitions->count + index);
}

static int spill(struct partitions *partitions, size_t index, struct chunk *chunk, struct error *err)
{
	struct partition *partition = &partitions->each[index];
	uint64_t number = partition->spilled_chunks;
	struct file *file = NULL;
	char path[PATH_MAX];

	chunk->checksum = chunk_checksum(partitions, chunk, index, number);
	if (spill_path(partitions, index, path, err) < 0 ||
	    file_open(partitions->options.env, path, number ? OPEN_UPDATE : OPEN_CREATE, &file, err) < 0)
		return -1;

	int result = file_write(file, chunk, partitions->chunk_size, number * partitions->chunk_size, err);

	file_close(&file);
	partition->spilled_chunks++;
	return result;
}

static int add_slab(struct partitions *partitions, struct supply *supply, struct error *err)
{
	/* A small run touches little of the first slabs. */
	bool dense = supply->count > 0;

	if (array_reserve(&supply->slabs, &supply->capacity, supply->count + 1, sizeof(*supply->slabs), err) < 0 ||
	    region_create(&supply->slabs[supply->count], partitions->slab_size, dense, err) < 0)
		return -1;
	supply->count++;
	supply->spare = partitions->group_size;
	return 0;
}

static struct chunk *take_spare(const struct partitions *partitions, struct supply *supply)
{
	char *slab = supply->slabs[supply->count - 1].data;

	return (struct chunk *)(slab + --supply->spare * (partitions->chunk_size + STAGGER));
}

static void start_chunk(const struct partitions *partitions, struct head *head, struct chunk *chunk)
{
	*head = (struct head){ .at = chunk->data, .end = (char *)chunk + partitions->chunk_size, .chunk = chunk };
}

/* Counts the head's records as the partition's. */
static void close_chunk(struct partition *partition, const struct head *head)
{
	head->chunk->bytes = (uint64_t)(head->at - head->chunk->data);
	partition->size.records += head->records;
	partition->size.bytes += head->chunk->bytes;
}

static void hold_chunk(struct partition *partition, struct chunk *chunk)
{
	chunk->next = partition->held;
	partition->held = chunk;
}

static int replace_chunk(struct partitions *partitions, struct producer *producer, size_t index, struct error *err)
{
	struct partition *partition = &partitions->each[index];
	struct head *head = &producer->heads[index];
	struct supply *supply = &producer->supplies[index / partitions->group_size];
	int result = 0;

	if (!supply->spare && atomic_fetch_sub(&partitions->slabs_left, 1) > 0 && add_slab(partitions, supply, err) < 0)
		return -1;
	pthread_mutex_lock(&partition->mutex);
	close_chunk(partition, head);
	if (supply->spare)
		hold_chunk(partition, head->chunk);
	else
		result = spill(partitions, index, head->chunk, err);
	pthread_mutex_unlock(&partition->mutex);
	start_chunk(partitions, head, supply->spare ? take_spare(partitions, supply) : head->chunk);
	return result;
}

static int start_producer(struct partitions *partitions, struct producer *producer, struct error *err)
{
	for (size_t group = 0; group < partitions->groups; group++)
		if (add_slab(partitions, &producer->supplies[group], err) < 0)
			return -1;
	producer->heads = calloc(partitions->count, sizeof(*producer->heads));
	if (!producer->heads)
		return error_no_memory(err);
	for (size_t i = 0; i < partitions->count; i++)
		start_chunk(partitions, &producer->heads[i],
			    take_spare(partitions, &producer->supplies[i / partitions->group_size]));
	return 0;
}

/* A key that repeats the one before only adds its states. So copies of one key never fill a partition. */
static inline bool fold_repeat(const struct head *head, struct key128 record)
{
	struct key128 last;

	if (head->last_high != record.high || !head->last)
		return false;
	memcpy(&last, head->last, sizeof(last));
	if (!record_same_key(last, record))
		return false;
	last.low |= record.low;
	memcpy(head->last, &last, sizeof(last));
	return true;
}

/* `text` is NULL unless text is kept. */
static inline __attribute__((always_inline)) int put(struct partitions *partitions, struct producer *producer,
						     size_t index, struct key128 record, const struct slice *text,
						     struct error *err)
{
	struct head *head = &producer->heads[index];
	size_t size = sizeof(record) + (text ? sizeof(uint16_t) + text->len : 0);

	if (fold_repeat(head, record))
		return 0;
	if ((size_t)(head->end - head->at) < size && replace_chunk(partitions, producer, index, err) < 0)
		return -1;

	char *at = head->at;

	head->last = at;
	head->last_high = record.high;
	head->at = at + size;
	head->records++;
	/* The processor cannot follow this many streams by itself. */
	__builtin_prefetch(at + STAGGER, 1);
	memcpy(at, &record, sizeof(record));
	if (text) {
		save_le16(at + sizeof(record), (uint16_t)text->len);
		if (text->len)
			memcpy(at + sizeof(record) + sizeof(uint16_t), text->data, text->len);
	}
	return 0;
}

int partitions_add_keys(struct partitions *partitions, unsigned producer_number, const struct key128 *keys,
			const struct slice *texts, size_t count, enum key_state state, struct error *err)
{
	struct producer *producer = &partitions->producers[producer_number];
	unsigned shift = 64 - partitions->options.bits;
	const struct slice none = { 0 };
	int result = producer->heads ? 0 : start_producer(partitions, producer, err);

	if (!partitions->options.keep_text) {
		for (size_t i = 0; result == 0 && i < count; i++)
			result = put(partitions, producer, keys[i].high >> shift, record_make(keys[i], state), NULL,
				     err);
		return result;
	}
	for (size_t i = 0; result == 0 && i < count; i++) {
		const struct slice *text = texts ? &texts[i] : &none;

		if (text->len > RUN_TEXT_MAX)
			return error_code(err, EINVAL, "cannot keep a text of more than %d bytes", RUN_TEXT_MAX);
		result = put(partitions, producer, keys[i].high >> shift, record_make(keys[i], state), text, err);
	}
	return result;
}

int partitions_add_record(struct partitions *partitions, size_t index, struct key128 record, struct slice text,
			  struct error *err)
{
	struct producer *producer = &partitions->producers[0];

	if (!producer->heads && start_producer(partitions, producer, err) < 0)
		return -1;
	return put(partitions, producer, index, record, partitions->options.keep_text ? &text : NULL, err);
}

void partitions_seal(struct partitions *partitions)
{
	for (size_t producer = 0; producer < partitions->options.producers; producer++) {
		const struct head *heads = partitions->producers[producer].heads;

		for (size_t i = 0; heads && i < partitions->count; i++) {
			if (heads[i].records) {
				close_chunk(&partitions->each[i], &heads[i]);
				hold_chunk(&partitions->each[i], heads[i].chunk);
			}
		}
	}
}

struct partition_size partition_size(const struct partitions *partitions, size_t index)
{
	return partitions->each[index].size;
}

uint64_t partitions_memory(const struct partitions *partitions)
{
	uint64_t slabs = 0;

	for (size_t i = 0; i < partitions->options.producers; i++)
		for (size_t group = 0; group < partitions->groups; group++)
			slabs += partitions->producers[i].supplies[group].count;
	return slabs * partitions->slab_size;
}

int partitions_evict(struct partitions *partitions, struct error *err)
{
	for (size_t i = 0; i < partitions->count; i++)
		for (struct partition *partition = &partitions->each[i]; partition->held;
		     partition->held = partition->held->next)
			if (spill(partitions, i, partition->held, err) < 0)
				return -1;
	free_producers(partitions);
	return 0;
}

static int read_spilled(const struct partitions *partitions, size_t index, struct file *file, chunk_visitor *visit,
			void *context, struct error *err)
{
	struct chunk *chunk = malloc(partitions->chunk_size);
	int result = chunk ? 0 : error_no_memory(err);

	for (uint64_t i = 0; result == 0 && i < partitions->each[index].spilled_chunks; i++) {
		if (file_read(file, chunk, partitions->chunk_size, i * partitions->chunk_size, err) < 0)
			result = -1;
		else if (chunk->checksum != chunk_checksum(partitions, chunk, index, i))
			result = error_code(err, EBADMSG, "%s is damaged: it fails its checksum", file->path);
		else
			result = visit(context, slice_make(chunk->data, chunk->bytes), err);
	}
	free(chunk);
	return result;
}

int partition_drain(struct partitions *partitions, size_t index, chunk_visitor *visit, void *context, struct error *err)
{
	struct env *env = partitions->options.env;
	struct file *file = NULL;
	char path[PATH_MAX];

	for (const struct chunk *chunk = partitions->each[index].held; chunk; chunk = chunk->next)
		if (visit(context, slice_make(chunk->data, chunk->bytes), err) < 0)
			return -1;
	if (++partitions->drained[index / partitions->group_size] == partitions->group_size)
		free_group(partitions, index / partitions->group_size);
	if (!partitions->each[index].spilled_chunks)
		return 0;
	if (spill_path(partitions, index, path, err) < 0 || file_open(env, path, OPEN_READ, &file, err) < 0)
		return -1;

	int result = read_spilled(partitions, index, file, visit, context, err);

	file_close(&file);
	return result < 0 ? -1 : env_remove(env, path, err);
}
