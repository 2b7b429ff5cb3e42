#include <stdlib.h>

#include "store/bulk/run_parts.h"
#include "store/bulk/stop.h"
#include "store/common/mend.h"

/* With 16 entries for each table, the guide nearly always names the right one. */
#define GUIDE_EXTRA_BITS 4
#define GUIDE_MAX_BITS 16

static int check_tables_file(const struct run *run, const struct contents *contents, struct error *err)
{
	char header[RUN_HEADER_BYTES], wanted[RUN_HEADER_BYTES];
	uint64_t size;

	if (file_read(run->file, header, sizeof(header), 0, err) < 0 || file_size(run->file, &size, err) < 0)
		return -1;
	contents_header(contents, wanted);
	if (memcmp(header, wanted, sizeof(header)) != 0)
		return error_code(err, EBADMSG, "%s is damaged, or does not belong with %s", run->file->path,
				  run->contents_file->path);
	if (size != contents->tables_bytes)
		return error_code(err, EBADMSG, "%s is damaged: it is %s", run->file->path,
				  size < contents->tables_bytes ? "cut short" : "too long");
	return 0;
}

int run_read_contents(const struct run *run, struct contents *contents_r, struct error *err)
{
	struct buf bytes = { 0 };

	*contents_r = (struct contents){ 0 };

	bool failed = file_read_all(run->contents_file, &bytes, err) < 0 ||
		      contents_decode(buf_slice(&bytes), run->contents_file->path, contents_r, err) < 0;

	buf_free(&bytes);
	return failed ? -1 : check_tables_file(run, contents_r, err);
}

static int set_out_tables(struct run *run, struct error *err)
{
	struct run_stats *stats = &run->stats;

	run->tables = calloc(run->contents.count + 1, sizeof(*run->tables));
	if (!run->tables)
		return error_no_memory(err);
	for (size_t i = 0; i < run->contents.count; i++) {
		const struct table_entry *entry = &run->contents.tables[i];
		struct run_table *table = &run->tables[i];

		table->entry = entry;
		table->first = entry->first;
		table->last = entry->last;
		table->stretch = stretch_for(entry->first, entry->last);
		stats->keys += entry->keys;
		stats->text_bytes += entry->text_bytes;
		stats->index_bytes += table_index_bytes(entry);
		stats->filter_bytes += entry->filter_bytes;
	}
	run->filter_type = &filter_types[run->contents.filter];
	stats->tables = run->contents.count;
	if (file_size(run->contents_file, &stats->disk_bytes, err) < 0)
		return -1;
	stats->disk_bytes += run->contents.tables_bytes;
	return 0;
}

static int make_guide(struct run *run, struct error *err)
{
	unsigned bits = (unsigned)smaller(bits_for(run->contents.count) + GUIDE_EXTRA_BITS, GUIDE_MAX_BITS);
	uint32_t table = 0;

	run->guide = malloc(sizeof(*run->guide) << bits);
	if (!run->guide)
		return error_no_memory(err);
	run->guide_shift = 64 - bits;
	for (uint64_t prefix = 0; prefix >> bits == 0; prefix++) {
		while (table + 1 < run->contents.count && run->tables[table].last.high >> run->guide_shift < prefix)
			table++;
		run->guide[prefix] = table;
	}
	return 0;
}

int run_open(struct env *env, const char *path, struct cache *cache, struct read_counters *counters, struct run **run_r,
	     struct error *err)
{
	struct run *run = calloc(1, sizeof(*run));

	if (!run)
		return error_no_memory(err);
	run->holders = 1;
	run->cache = cache;
	run->cache_owner = cache ? cache_new_owner(cache) : 0;
	run->counters = counters;
	pthread_mutex_init(&run->warming, NULL);
	if (file_open_in(env, path, RUN_CONTENTS_FILE, OPEN_READ, &run->contents_file, err) < 0 ||
	    file_open_in(env, path, RUN_TABLES_FILE, OPEN_READ, &run->file, err) < 0 ||
	    run_read_contents(run, &run->contents, err) < 0 || set_out_tables(run, err) < 0 ||
	    make_guide(run, err) < 0) {
		run_release(&run);
		return error_name_repair(err);
	}
	run->warm = run->contents.count == 0;
	*run_r = run;
	return 0;
}

struct run *run_hold(struct run *run)
{
	atomic_fetch_add(&run->holders, 1);
	return run;
}

void run_release(struct run **held)
{
	struct run *run = *held;

	*held = NULL;
	if (!run || atomic_fetch_sub(&run->holders, 1) > 1)
		return;
	for (size_t i = 0; run->tables && i < run->contents.count; i++)
		free(run->tables[i].index);
	region_free(&run->filters);
	file_close(&run->file);
	file_close(&run->contents_file);
	free(run->guide);
	free(run->tables);
	free(run->contents.tables);
	free(run);
}

bool run_is_shared(const struct run *run)
{
	return run->holders > 1;
}

void run_get_stats(const struct run *run, struct run_stats *stats_r)
{
	*stats_r = run->stats;
}

uint64_t run_id(const struct run *run)
{
	return run->contents.id;
}

void run_get_folder(const struct run *run, char path_r[PATH_MAX])
{
	path_parent(run->file->path, path_r);
}

struct block_place run_block_place(const struct table_entry *table, const char *index, size_t block)
{
	const char *entry = index + block * INDEX_ENTRY_BYTES;
	uint32_t start = block ? load_le32(entry - sizeof(uint32_t)) : 0;

	return (struct block_place){ key128_load(entry), table->offset + start,
				     load_le32(entry + sizeof(struct key128)) - start };
}

/* Whether the blocks are in order and fill the table. */
static bool index_is_in_order(const struct table_entry *table, const char *index)
{
	struct key128 before = table->first;
	uint64_t bytes = 0;

	for (size_t i = 0; i < table->blocks; i++) {
		struct block_place place = run_block_place(table, index, i);

		if (!place.size || !(i ? key128_less(before, place.first) : key128_equal(before, place.first)))
			return false;
		before = place.first;
		bytes += place.size;
	}
	return bytes == table->blocks_bytes;
}

int run_read_index(const struct run *run, const struct table_entry *table, char **index_r, struct error *err)
{
	uint64_t size = table_index_bytes(table), offset = table->offset + table->blocks_bytes;
	char *index = malloc(size);

	if (!index)
		return error_no_memory(err);

	int result = file_read(run->file, index, size, offset, err);

	if (result == 0 && run->mends)
		mend_flipped_bit(index, size, run->contents.id + offset);
	if (result == 0 && !(piece_is_sound(index, size, run->contents.id, offset) && index_is_in_order(table, index)))
		result = run_damage(run, err, "index", offset);
	if (result < 0)
		free(index);
	else
		*index_r = index;
	return result;
}

int run_read_filter(const struct run *run, const struct table_entry *table, uint8_t *bits_r, struct error *err)
{
	uint64_t size = table->filter_bytes, offset = table_filter_offset(table);

	if (file_read(run->file, bits_r, size, offset, err) < 0)
		return -1;
	if (piece_checksum(bits_r, size, run->contents.id, offset) != table->filter_checksum)
		return run_damage(run, err, "filter", offset);
	return 0;
}

/* One region holds them all, so that small filters too lie on huge pages and go back to the system. */
static int read_filters(struct run *run, const atomic_bool *stop, struct error *err)
{
	if (!run->filters.data && region_create(&run->filters, run->stats.filter_bytes, true, err) < 0)
		return -1;

	uint8_t *bits = run->filters.data;
	int result = 0;

	for (size_t i = 0; i < run->contents.count; i++) {
		struct run_table *table = &run->tables[i];
		struct error later;

		if (stop_is_set(stop))
			return result;
		if (!table->warm && run_read_filter(run, table->entry, bits, result < 0 ? &later : err) < 0) {
			result = -1;
		} else if (!table->warm) {
			run->filter_type->attach(&table->filter, &table->entry->shape, bits);
			table->warm = true;
		}
		bits += table->entry->filter_bytes;
	}
	run->warm = result == 0;
	return result;
}

int run_warm(struct run *run, const atomic_bool *stop, struct error *err)
{
	pthread_mutex_lock(&run->warming);

	int result = run->warm ? 0 : read_filters(run, stop, err);

	pthread_mutex_unlock(&run->warming);
	return result < 0 ? error_name_repair(err) : 0;
}
