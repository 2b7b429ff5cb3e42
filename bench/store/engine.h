/* The work that bench_store asks of each store, in the same words. A failure ends the benchmark. */
#pragma once

#include "base/units.h"
#include "blocklist/config/config.h"

#define ENGINE_FILTER_RATE 0.01
#define ENGINE_FILTER_BITS 10

struct engine_write {
	enum family family;
	struct slice key, value;
};

struct engine {
	const char *name;
	/* With the configuration's families, block sizes and caches. */
	void *(*open)(const char *dir, const struct config *config);
	void (*close)(void *db);
	/* From keys in no order to a durable, published set, on one thread. Returns the seconds spent sorting, or 0. */
	double (*ingest)(void *db, const struct key128 *keys, size_t count);
	/* Brings the filters and indexes into memory. */
	void (*warm)(void *db);
	bool (*contains)(void *db, struct key128 key);
	/* One atomic batch. Safe from many threads. */
	void (*write)(void *db, const struct engine_write *writes, size_t count, bool sync);
};

extern const struct engine engine_store, engine_rocksdb;

/* Zeroed. */
void *engine_allocate(size_t count, size_t size);
