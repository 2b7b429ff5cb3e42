/* The inside of an open run, for the files of this folder. */
#pragma once

#include <pthread.h>

#include "base/region.h"
#include "store/bulk/contents.h"
#include "store/common/damage.h"

struct run_table {
	struct key128 first, last;
	struct stretch stretch;
	union table_filter filter; /* its bits lie in the run's `filters`, and may be probed once `warm` is set */
	atomic_bool warm;
	char *_Atomic index; /* NULL until a lookup needs it */
	const struct table_entry *entry;
};

struct run {
	atomic_uint holders;
	struct file *contents_file, *file;
	struct contents contents;
	const struct filter_type *filter_type;
	struct run_stats stats;
	struct run_table *tables;
	uint32_t *guide; /* by a key's leading bits, the first table that could hold it */
	unsigned guide_shift;
	struct cache *cache;
	uint64_t cache_owner;
	struct read_counters *counters;
	pthread_mutex_t warming; /* which lookups never take */
	struct region filters;
	atomic_bool warm;
	bool mends; /* it is being repaired, so an index with one flipped bit is put right */
	bool unknown; /* and nothing says where its tables are */
	bool mends_blocks; /* the first few blocks with one flipped bit are put right too */
};

/* Is -1. */
#define run_damage(run, err, what, offset) \
	error_code(err, EBADMSG, "%s is damaged: bad %s at byte %llu; " REPAIR_HINT, (run)->file->path, what, \
		   (unsigned long long)(offset))

/* A block's first key and its place in the file. */
struct block_place {
	struct key128 first;
	uint64_t offset;
	uint32_t size;
};

/* Reads and checks what run_open() does. The caller frees `contents_r->tables`, also after a failure. */
int run_read_contents(const struct run *run, struct contents *contents_r, struct error *err);
/* A checked copy of the table's index, for the caller to free. */
int run_read_index(const struct run *run, const struct table_entry *table, char **index_r, struct error *err);
struct block_place run_block_place(const struct table_entry *table, const char *index, size_t block);
int run_read_filter(const struct run *run, const struct table_entry *table, uint8_t *bits_r, struct error *err);

/* Replaces each KEY_ABSENT among `states` with what this run says of that key. */
int run_get(struct run *run, const struct key128 *keys, size_t count, enum key_state *states, struct error *err);
/* Returns the key's state, or -1, and appends its text. */
int run_get_text(struct run *run, struct key128 key, struct buf *text, struct error *err);
/* As bulk_warm(). */
int run_warm(struct run *run, const atomic_bool *stop, struct error *err);
