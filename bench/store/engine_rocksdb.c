/*
 * RocksDB at its best for this work: full Bloom filters and indexes held outside the cache, XXH3 checksums, no
 * compression, SstFileWriter with files moved into place, and its own 64 MiB memtables, which are larger than ours.
 */
#include <rocksdb/c.h>
#include <stdlib.h>

#include "bench/common/measure.h"
#include "bench/store/engine.h"

enum { FEED = FAMILIES, COLUMNS, CHECKSUM_XXH3 = 4, PARTS = 256, FILES = 16, BUCKETS = 1 << 16 };

struct theirs {
	rocksdb_t *db;
	const char *dir;
	rocksdb_options_t *options[COLUMNS];
	rocksdb_column_family_handle_t *columns[COLUMNS];
	rocksdb_readoptions_t *reading;
	rocksdb_writeoptions_t *writing[2]; /* by whether they sync */
};

static void check(const char *message)
{
	struct error err;

	measure_check(message ? error_set(&err, "RocksDB: %s", message) : 0, &err);
}

static rocksdb_options_t *make_options(uint64_t block_size, uint64_t cache_bytes)
{
	rocksdb_options_t *options = rocksdb_options_create();
	rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
	rocksdb_cache_t *cache = rocksdb_cache_create_lru(cache_bytes ? cache_bytes : 8 * MIB);

	rocksdb_block_based_options_set_block_size(table, block_size);
	rocksdb_block_based_options_set_block_cache(table, cache);
	rocksdb_block_based_options_set_checksum(table, CHECKSUM_XXH3);
	rocksdb_block_based_options_set_filter_policy(table,
						      rocksdb_filterpolicy_create_bloom_full(ENGINE_FILTER_BITS));
	rocksdb_options_set_block_based_table_factory(options, table);
	rocksdb_options_set_compression(options, rocksdb_no_compression);
	rocksdb_options_set_level_compaction_dynamic_level_bytes(options, 1);
	rocksdb_options_set_create_if_missing(options, 1);
	rocksdb_options_set_create_missing_column_families(options, 1);
	rocksdb_block_based_options_destroy(table);
	rocksdb_cache_destroy(cache);
	return options;
}

static void *theirs_open(const char *dir, const struct config *config)
{
	struct theirs *theirs = engine_allocate(1, sizeof(*theirs));
	const char *names[COLUMNS] = { [FEED] = "default" };
	char *message = NULL;

	for (size_t i = 0; i < FAMILIES; i++) {
		const struct family_options *family = &config->families[i];

		names[i] = family->name;
		theirs->options[i] =
			make_options(family->block_size ? family->block_size : 64 * KIB, family->cache_bytes);
	}
	theirs->options[FEED] =
		make_options(config->feed_block_size ? config->feed_block_size : 4 * KIB, config->feed_cache_bytes);
	theirs->dir = dir;
	theirs->db = rocksdb_open_column_families(theirs->options[FEED], dir, COLUMNS, names,
						  (const rocksdb_options_t *const *)theirs->options, theirs->columns,
						  &message);
	check(message);
	theirs->reading = rocksdb_readoptions_create();
	for (unsigned char sync = 0; sync < 2; sync++) {
		theirs->writing[sync] = rocksdb_writeoptions_create();
		rocksdb_writeoptions_set_sync(theirs->writing[sync], sync);
	}
	return theirs;
}

static void theirs_close(void *db)
{
	struct theirs *theirs = db;

	for (size_t i = 0; i < COLUMNS; i++)
		rocksdb_column_family_handle_destroy(theirs->columns[i]);
	rocksdb_close(theirs->db);
	for (size_t i = 0; i < COLUMNS; i++)
		rocksdb_options_destroy(theirs->options[i]);
	rocksdb_readoptions_destroy(theirs->reading);
	rocksdb_writeoptions_destroy(theirs->writing[0]);
	rocksdb_writeoptions_destroy(theirs->writing[1]);
	free(theirs);
}

/* Deals the keys out by some bits of each. `ends_r` gets where each bucket ends. */
static void deal(const struct key128 *from, struct key128 *to, size_t count, unsigned shift, size_t buckets,
		 size_t *ends_r)
{
	memset(ends_r, 0, buckets * sizeof(*ends_r));
	for (size_t i = 0; i < count; i++)
		ends_r[from[i].high >> shift & (buckets - 1)]++;
	for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {
		size_t size = ends_r[bucket];

		ends_r[bucket] = start;
		start += size;
	}
	for (size_t i = 0; i < count; i++)
		to[ends_r[from[i].high >> shift & (buckets - 1)]++] = from[i];
}

/* SstFileWriter takes only sorted keys. A radix sort in memory is the cheapest way to give it them. */
static struct key128 *sort_keys(const struct key128 *keys, size_t count)
{
	struct key128 *sorted = engine_allocate(count, sizeof(*sorted));
	struct key128 *scratch = engine_allocate(count, sizeof(*scratch)); /* only one part's worth is ever touched */
	size_t part_ends[PARTS], *ends = engine_allocate(BUCKETS, sizeof(*ends));

	deal(keys, sorted, count, 56, PARTS, part_ends);
	for (size_t part = 0, start = 0; part < PARTS; start = part_ends[part++]) {
		struct key128 *out = sorted + start;

		deal(out, scratch, part_ends[part] - start, 40, BUCKETS, ends);
		for (size_t i = 0; i < part_ends[part] - start; i++) {
			size_t at = i;

			for (; at > 0 && key128_less(scratch[i], out[at - 1]); at--)
				out[at] = out[at - 1];
			out[at] = scratch[i];
		}
	}
	free(scratch);
	free(ends);
	return sorted;
}

static void write_file(const struct theirs *theirs, const char *path, const struct key128 *keys, size_t count)
{
	rocksdb_envoptions_t *env = rocksdb_envoptions_create();
	rocksdb_sstfilewriter_t *writer = rocksdb_sstfilewriter_create(env, theirs->options[FEED]);
	char *message = NULL, key[16];

	rocksdb_sstfilewriter_open(writer, path, &message);
	for (size_t i = 0; !message && i < count; i++) {
		key128_save(key, keys[i]);
		rocksdb_sstfilewriter_put(writer, key, sizeof(key), "", 0, &message);
	}
	check(message);
	rocksdb_sstfilewriter_finish(writer, &message);
	check(message);
	rocksdb_sstfilewriter_destroy(writer);
	rocksdb_envoptions_destroy(env);
}

static double theirs_ingest(void *db, const struct key128 *keys, size_t count)
{
	struct theirs *theirs = db;
	rocksdb_ingestexternalfileoptions_t *options = rocksdb_ingestexternalfileoptions_create();
	char paths[FILES][PATH_MAX], *message = NULL;
	const char *names[FILES];
	struct error err;
	double start = measure_now();
	struct key128 *sorted = sort_keys(keys, count);
	double sorting = measure_now() - start;

	for (size_t i = 0; i < FILES; i++) {
		measure_check(path_format(paths[i], &err, "%s/ingest-%zu", theirs->dir, i), &err);
		names[i] = paths[i];
		write_file(theirs, paths[i], sorted + count * i / FILES, count * (i + 1) / FILES - count * i / FILES);
	}
	rocksdb_ingestexternalfileoptions_set_move_files(options, 1);
	rocksdb_ingest_external_file(theirs->db, names, FILES, options, &message);
	check(message);
	rocksdb_ingestexternalfileoptions_destroy(options);
	free(sorted);
	return sorting;
}

/* It read its filters and indexes when it opened the files. */
static void theirs_warm(void *db)
{
}

static bool theirs_contains(void *db, struct key128 key)
{
	struct theirs *theirs = db;
	char bytes[16], *message = NULL;

	key128_save(bytes, key);

	rocksdb_pinnableslice_t *value =
		rocksdb_get_pinned(theirs->db, theirs->reading, bytes, sizeof(bytes), &message);
	bool found = value != NULL;

	check(message);
	if (found)
		rocksdb_pinnableslice_destroy(value);
	return found;
}

static void theirs_write(void *db, const struct engine_write *writes, size_t count, bool sync)
{
	struct theirs *theirs = db;
	rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
	char *message = NULL;

	for (size_t i = 0; i < count; i++)
		rocksdb_writebatch_put_cf(batch, theirs->columns[writes[i].family], writes[i].key.data,
					  writes[i].key.len, writes[i].value.data, writes[i].value.len);
	rocksdb_write(theirs->db, theirs->writing[sync], batch, &message);
	check(message);
	rocksdb_writebatch_destroy(batch);
}

const struct engine engine_rocksdb = { "RocksDB",   theirs_open,     theirs_close, theirs_ingest,
				       theirs_warm, theirs_contains, theirs_write };
