/* A skip list in an arena. A node is complete before it is linked, and is never changed or unlinked afterwards. */
#include "store/lsm/cells/memstore.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/units.h"
#include "store/bloom/bloom.h"

#define HEIGHT_MAX 12
#define CHUNK_BYTES (64 * KIB)
#define BYTES_PER_FILTER_WORD 512
#define FILTER_WORDS_MAX (128 * KIB)

typedef struct node *_Atomic node_link;

/* The key and the value follow the links. */
struct node {
	uint64_t sequence, timestamp;
	uint32_t key_len, value_len;
	uint8_t height;
	bool deleted;
	node_link next[];
};

struct chunk {
	struct chunk *older;
	char space[];
};

struct memstore {
	_Atomic unsigned holders;
	_Atomic uint64_t cells, bytes, oldest_timestamp, last_timestamp;
	node_link first[HEIGHT_MAX];
	struct chunk *chunks;
	char *space;
	size_t space_left;
	uint64_t random;
	/* Spares an absent key the search. Unlike a table's filter, it is probed while keys are added. */
	size_t filter_words;
	_Atomic uint64_t filter[];
};

struct memstore_cursor {
	struct cell_cursor base;
	struct memstore *memstore;
	const struct node *node;
};

int memstore_create(uint64_t expected_bytes, struct memstore **memstore_r, struct error *err)
{
	size_t words = 1;

	while (words < expected_bytes / BYTES_PER_FILTER_WORD && words < FILTER_WORDS_MAX)
		words *= 2;

	struct memstore *memstore = calloc(1, sizeof(*memstore) + words * sizeof(memstore->filter[0]));

	if (!memstore)
		return error_no_memory(err);
	atomic_init(&memstore->holders, 1);
	atomic_init(&memstore->oldest_timestamp, UINT64_MAX);
	memstore->filter_words = words;
	*memstore_r = memstore;
	return 0;
}

struct memstore *memstore_hold(struct memstore *memstore)
{
	if (memstore)
		atomic_fetch_add(&memstore->holders, 1);
	return memstore;
}

void memstore_release(struct memstore **memstore)
{
	if (*memstore && atomic_fetch_sub(&(*memstore)->holders, 1) == 1) {
		for (struct chunk *chunk = (*memstore)->chunks, *older; chunk; chunk = older) {
			older = chunk->older;
			free(chunk);
		}
		free(*memstore);
	}
	*memstore = NULL;
}

struct memstore_stats memstore_get_stats(const struct memstore *memstore)
{
	if (!memstore)
		return (struct memstore_stats){ .oldest_timestamp = UINT64_MAX };
	return (struct memstore_stats){ memstore->cells, memstore->bytes, memstore->oldest_timestamp,
					memstore->last_timestamp };
}

static size_t node_size(const struct stored_cell *cell, unsigned height)
{
	size_t size = sizeof(struct node) + height * sizeof(struct node *) + cell->key.len + cell->value.len;

	return (size + _Alignof(struct node) - 1) & ~(_Alignof(struct node) - 1);
}

size_t memstore_space_for(const struct stored_cell *cell)
{
	return node_size(cell, HEIGHT_MAX);
}

int memstore_reserve(struct memstore *memstore, size_t space, struct error *err)
{
	if (space <= memstore->space_left)
		return 0;

	size_t size = space + CHUNK_BYTES;
	struct chunk *chunk = malloc(sizeof(*chunk) + size);

	if (!chunk)
		return error_no_memory(err);
	chunk->older = memstore->chunks;
	memstore->chunks = chunk;
	memstore->space = chunk->space;
	memstore->space_left = size;
	return 0;
}

static struct stored_cell cell_of(const struct node *node)
{
	const char *key = (const char *)&node->next[node->height];

	return (struct stored_cell){ slice_make(key, node->key_len), slice_make(key + node->key_len, node->value_len),
				     node->sequence, node->timestamp, node->deleted };
}

/* The first node that does not precede the cell. `links_r`, if given, gets the link that leads there at each level. */
static struct node *find_node(const struct memstore *memstore, const struct stored_cell *wanted, node_link **links_r)
{
	node_link *links = (node_link *)memstore->first;
	struct node *stop = NULL;

	for (unsigned level = HEIGHT_MAX; level-- > 0;) {
		struct node *node;

		while ((node = atomic_load_explicit(&links[level], memory_order_acquire)) && node != stop) {
			struct stored_cell cell = cell_of(node);

			if (!stored_cell_precedes(&cell, wanted))
				break;
			links = node->next;
		}
		stop = node;
		if (links_r)
			links_r[level] = &links[level];
	}
	return stop;
}

/* Each level has a quarter of the nodes of the one below. */
static unsigned pick_height(struct memstore *memstore)
{
	unsigned height = 1;

	memstore->random = memstore->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	for (uint64_t bits = memstore->random; height < HEIGHT_MAX && bits >> 62 == 0; bits <<= 2)
		height++;
	return height;
}

static uint64_t filter_bits(struct key128 hash)
{
	uint64_t bits = 0;

	for (unsigned i = 0; i < 4; i++)
		bits |= UINT64_C(1) << (hash.low >> 6 * i & 63);
	return bits;
}

static struct node *make_node(struct memstore *memstore, const struct stored_cell *cell)
{
	unsigned height = pick_height(memstore);
	size_t size = node_size(cell, height);
	struct node *node = (struct node *)memstore->space;
	char *key = (char *)&node->next[height];

	memstore->space += size;
	memstore->space_left -= size;
	atomic_store_explicit(&memstore->bytes, memstore->bytes + size, memory_order_relaxed);
	node->sequence = cell->sequence;
	node->timestamp = cell->timestamp;
	node->key_len = (uint32_t)cell->key.len;
	node->value_len = (uint32_t)cell->value.len;
	node->height = (uint8_t)height;
	node->deleted = cell->deleted;
	memcpy(key, cell->key.data, cell->key.len);
	memcpy(key + cell->key.len, cell->value.data, cell->value.len);
	return node;
}

void memstore_add(struct memstore *memstore, const struct stored_cell *cell)
{
	node_link *links[HEIGHT_MAX];
	struct key128 hash = bloom_hash(cell->key);
	_Atomic uint64_t *word = &memstore->filter[hash.high & (memstore->filter_words - 1)];
	struct node *node = make_node(memstore, cell);

	/* The filter first: a key that can be found must never be denied by it. */
	atomic_store_explicit(word, *word | filter_bits(hash), memory_order_relaxed);
	atomic_store_explicit(&memstore->cells, memstore->cells + 1, memory_order_relaxed);
	if (cell->timestamp < memstore->oldest_timestamp)
		memstore->oldest_timestamp = cell->timestamp;
	atomic_store_explicit(&memstore->last_timestamp, cell->timestamp, memory_order_relaxed);
	find_node(memstore, cell, links);
	for (unsigned level = 0; level < node->height; level++) {
		atomic_init(&node->next[level], atomic_load_explicit(links[level], memory_order_relaxed));
		atomic_store_explicit(links[level], node, memory_order_release);
	}
}

bool memstore_get(const struct memstore *memstore, struct slice key, struct key128 hash, uint64_t sequence,
		  struct stored_cell *cell_r)
{
	uint64_t bits = filter_bits(hash);

	if ((memstore->filter[hash.high & (memstore->filter_words - 1)] & bits) != bits)
		return false;

	const struct node *node = find_node(memstore, &(struct stored_cell){ .key = key, .sequence = sequence }, NULL);

	if (!node)
		return false;
	*cell_r = cell_of(node);
	return slice_equal(cell_r->key, key);
}

static int move_to(struct memstore_cursor *cursor, const struct node *node)
{
	cursor->node = node;
	if (node)
		cursor->base.cell = cell_of(node);
	return node != NULL;
}

static int cursor_seek(struct cell_cursor *base, struct slice key, struct error *err)
{
	struct memstore_cursor *cursor = (struct memstore_cursor *)base;
	struct stored_cell newest = { .key = key, .sequence = UINT64_MAX };

	return move_to(cursor, find_node(cursor->memstore, &newest, NULL));
}

static int cursor_next(struct cell_cursor *base, struct error *err)
{
	struct memstore_cursor *cursor = (struct memstore_cursor *)base;

	return move_to(cursor, atomic_load_explicit(&cursor->node->next[0], memory_order_acquire));
}

static void cursor_close(struct cell_cursor *base)
{
	memstore_release(&((struct memstore_cursor *)base)->memstore);
	free(base);
}

int memstore_open_cursor(struct memstore *memstore, struct cell_cursor **cursor_r, struct error *err)
{
	struct memstore_cursor *cursor = malloc(sizeof(*cursor));

	if (!cursor)
		return error_no_memory(err);
	*cursor = (struct memstore_cursor){ { cursor_seek, cursor_next, cursor_close }, memstore_hold(memstore) };
	*cursor_r = &cursor->base;
	return 0;
}
