#include "tests/store/rigs/disk.h"

#include "tests/support/unit.h"

void *disk_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (items && needed <= *capacity)
		return items;
	*capacity = needed + *capacity + 1;
	items = reallocarray(items, *capacity, item_size);
	require(items);
	return items;
}

static void bytes_resize(struct bytes *bytes, size_t len)
{
	bytes->data = disk_reserve(bytes->data, &bytes->capacity, len, 1);
	if (len > bytes->len)
		memset(bytes->data + bytes->len, 0, len - bytes->len);
	bytes->len = len;
}

static void bytes_assign(struct bytes *bytes, const struct bytes *from)
{
	bytes_resize(bytes, from->len);
	if (from->len)
		memcpy(bytes->data, from->data, from->len);
}

static size_t sectors_in(size_t len)
{
	return (len + DISK_SECTOR - 1) / DISK_SECTOR;
}

static void mark_dirty(struct node *node, size_t start, size_t end)
{
	bytes_resize(&node->dirty, sectors_in(node->cached.len));
	for (size_t sector = start / DISK_SECTOR; start < end && sector < sectors_in(end); sector++)
		node->dirty.data[sector] = 1;
}

void node_resize(struct node *node, size_t len)
{
	size_t before = node->cached.len;

	bytes_resize(&node->cached, len);
	mark_dirty(node, before, len);
}

void node_write(struct node *node, const void *data, size_t len, size_t offset)
{
	if (!len)
		return;
	if (offset + len > node->cached.len)
		node_resize(node, offset + len);
	memcpy(node->cached.data + offset, data, len);
	mark_dirty(node, offset, offset + len);
}

/* Without `random`, every dirty sector is written whole; with it, some are left out and some are torn. */
static void write_back(struct node *node, size_t len, uint64_t *random)
{
	size_t shared = len < node->cached.len ? len : node->cached.len;

	bytes_resize(&node->durable, len);
	for (size_t start = 0; start < shared; start += DISK_SECTOR) {
		size_t part = shared - start < DISK_SECTOR ? shared - start : DISK_SECTOR;

		if (!node->dirty.data[start / DISK_SECTOR] || (random && random_below(random, 3) == 0))
			continue;
		if (random && random_below(random, 6) == 0)
			part = random_below(random, part);
		memcpy(node->durable.data + start, node->cached.data + start, part);
	}
}

static void mark_clean(struct node *node)
{
	node->dirty.len = 0;
	mark_dirty(node, 0, 0);
}

void node_sync(struct node *node)
{
	write_back(node, node->cached.len, NULL);
	mark_clean(node);
}

void node_fail_sync(struct node *node, uint64_t *random)
{
	if (random_below(random, 2))
		write_back(node, node->cached.len, random);
	mark_clean(node);
}

static size_t scattered_length(const struct node *node, uint64_t *random)
{
	size_t before = node->durable.len, after = node->cached.len;

	if (random_below(random, 2))
		return after;
	return after > before ? before + random_below(random, after - before) : before;
}

void node_cut_power(struct node *node, enum cut cut, uint64_t *random)
{
	if (cut == CUT_KEEP_DATA)
		node_sync(node);
	else if (cut == CUT_SCATTER)
		write_back(node, scattered_length(node, random), random);
	bytes_assign(&node->cached, &node->durable);
	mark_clean(node);
}

void node_copy(struct node *copy_r, const struct node *node)
{
	*copy_r = (struct node){ .folder = node->folder };
	bytes_assign(&copy_r->cached, &node->cached);
	bytes_assign(&copy_r->durable, &node->durable);
	bytes_assign(&copy_r->dirty, &node->dirty);
}

void node_free(struct node *node)
{
	free(node->cached.data);
	free(node->durable.data);
	free(node->dirty.data);
}
