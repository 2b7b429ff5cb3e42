/* The events lie in a ring, oldest first. The newest of each key holds the key's count, and is in a hash chain. */
#include "blocklist/service/triggers/tally.h"

#include <stdlib.h>

struct event {
	struct key128 key;
	uint64_t time;
	uint32_t count, next;
};

struct tally {
	uint32_t capacity, oldest, size;
	struct event *ring;
	uint32_t chains[]; /* these and `next` are places in the ring, from 1; or 0 */
};

int tally_create(uint32_t capacity, struct tally **tally_r, struct error *err)
{
	struct tally *tally = calloc(1, sizeof(*tally) + capacity * sizeof(*tally->chains));

	if (!tally || !(tally->ring = calloc(capacity, sizeof(*tally->ring)))) {
		free(tally);
		return error_no_memory(err);
	}
	tally->capacity = capacity;
	*tally_r = tally;
	return 0;
}

void tally_destroy(struct tally **tally)
{
	if (*tally)
		free((*tally)->ring);
	free(*tally);
	*tally = NULL;
}

/* The link to the key's newest event, or else the one that ends its chain. */
static uint32_t *find_link(struct tally *tally, struct key128 key)
{
	uint32_t *link = &tally->chains[key.low % tally->capacity];

	while (*link && !key128_equal(tally->ring[*link - 1].key, key))
		link = &tally->ring[*link - 1].next;
	return link;
}

static void forget_oldest(struct tally *tally)
{
	uint32_t *link = find_link(tally, tally->ring[tally->oldest].key);
	struct event *newest = &tally->ring[*link - 1];

	if (!--newest->count)
		*link = newest->next;
	/* A ring that empties now and then never touches most of its pages. */
	tally->oldest = --tally->size ? (tally->oldest + 1) % tally->capacity : 0;
}

uint32_t tally_add(struct tally *tally, struct key128 key, uint64_t now, uint64_t period)
{
	while (tally->size && (tally->size == tally->capacity || now - tally->ring[tally->oldest].time >= period))
		forget_oldest(tally);

	uint32_t *link = find_link(tally, key), place = (tally->oldest + tally->size++) % tally->capacity;
	const struct event last = *link ? tally->ring[*link - 1] : (struct event){ 0 };

	tally->ring[place] = (struct event){ key, now, last.count + 1, last.next };
	*link = place + 1;
	return last.count + 1;
}
