/*
 * Files and folders in memory, each as programs see it and as the disk holds it. It promises no more than POSIX does:
 * syncing a file does not make its name durable, and changes to different names or sectors land in any order.
 * For one thread at a time. A node is a file or a folder, by number; errors are negative errno values.
 */
#pragma once

#include <stdint.h>

#include "base/buf.h"

#define DISK_SECTOR 512
#define DISK_NO_NODE (-1)

struct bytes {
	char *data;
	size_t len, capacity;
};

struct node {
	bool folder;
	struct bytes cached, durable;
	struct bytes dirty; /* a flag for each sector */
};

struct place {
	int folder; /* DISK_NO_NODE: nowhere */
	char name[100];
};

/* A node that is created, renamed or removed. In a table of names, `to` is where the node stands. */
struct move {
	struct place from, to;
	int node;
};

struct moves {
	struct move *items;
	size_t count, capacity;
};

struct disk {
	struct node *nodes; /* the first is the root */
	size_t node_count, node_capacity;
	struct moves names, durable_names, unsynced;
};

/* What a power cut does to all that was not synced. */
enum cut { CUT_DROP, CUT_SCATTER, CUT_KEEP_NAMES, CUT_KEEP_DATA, CUT_KINDS };

void disk_init(struct disk *disk);
void disk_copy(struct disk *copy_r, const struct disk *disk);
void disk_free(struct disk *disk);
void disk_cut_power(struct disk *disk, enum cut cut, uint64_t *random);

int disk_find(const struct disk *disk, const char *path);
int disk_create(struct disk *disk, const char *path, bool folder);
int disk_rename(struct disk *disk, const char *from, const char *to);
int disk_remove(struct disk *disk, const char *path);
void disk_sync_folder(struct disk *disk, int folder);

void node_write(struct node *node, const void *data, size_t len, size_t offset);
void node_resize(struct node *node, size_t len);
void node_sync(struct node *node);
/* As on Linux: some sectors are not written, yet all count as clean and can still be read. */
void node_fail_sync(struct node *node, uint64_t *random);
void node_cut_power(struct node *node, enum cut cut, uint64_t *random);
void node_copy(struct node *copy_r, const struct node *node);
void node_free(struct node *node);

/* Like array_reserve(), but out of reach of the allocation faults. Gives the array. */
void *disk_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);
