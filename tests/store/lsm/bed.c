#include "tests/store/lsm/bed.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"

int bed_setup(void **state)
{
	struct bed *bed = calloc(1, sizeof(*bed));

	require(bed);
	bed->sim = sim_create(1);
	bed->env = sim_env(bed->sim);
	bed->families[0] = (struct family_options){ "first", .block_size = 512, .memstore_bytes = 4 * KIB };
	bed->families[1] = (struct family_options){ "second", .block_size = 512, .memstore_bytes = 4 * KIB };
	bed->options = (struct store_options){ STORE_WRITE, bed->families, COUNT_OF(bed->families) };
	*state = bed;
	return 0;
}

int bed_teardown(void **state)
{
	struct bed *bed = *state;

	store_close(&bed->store);
	sim_destroy(&bed->sim);
	free(bed);
	return 0;
}

void bed_open(struct bed *bed)
{
	struct error err;

	store_close(&bed->store);
	assert_ok(store_open(bed->env, BED_DIR, &bed->options, &bed->store, &err));
}

struct store *bed_open_reader(struct bed *bed, const char *dir)
{
	struct store_options options = bed->options;
	struct store *reader;
	struct error err;

	options.mode = STORE_READ;
	assert_ok(store_open(bed->env, dir, &options, &reader, &err));
	return reader;
}

static void write_one(struct bed *bed, unsigned family, const char *key, const char *value, bool sync)
{
	struct batch batch = { 0 };
	struct error err;

	if (value)
		batch_put(&batch, family, slice_of(key), slice_of(value));
	else
		batch_delete(&batch, family, slice_of(key));
	assert_ok(store_write(bed->store, &batch, sync, &err));
	batch_free(&batch);
}

void bed_put(struct bed *bed, unsigned family, const char *key, const char *value)
{
	write_one(bed, family, key, value, true);
}

void bed_fill(struct bed *bed, unsigned family, size_t first, size_t count)
{
	char key[32], value[64];

	for (size_t i = first; i < first + count; i++) {
		uint64_t seed = i;

		snprintf(key, sizeof(key), "%016" PRIx64, random_next(&seed));
		snprintf(value, sizeof(value), "the value that was written as number %zu.", i);
		write_one(bed, family, key, value, false);
		sim_move_clock(bed->sim, MILLISECOND);
	}
}

void assert_holds(struct store *store, unsigned family, const char *key, const char *value)
{
	struct buf found = { 0 };
	struct error err;

	assert_int_equal(store_get(store, family, slice_of(key), &found, &err), value != NULL);
	if (value)
		assert_slice(buf_slice(&found), value);
	buf_free(&found);
}

size_t count_cells(struct store *store, unsigned family, const struct scan_range *range)
{
	struct snapshot *snapshot;
	struct scan *scan;
	struct cell cell;
	struct error err;
	size_t count = 0;
	int found;

	assert_ok(snapshot_take(store, &snapshot, &err));
	assert_ok(scan_open(snapshot, family, range, &scan, &err));
	snapshot_release(&snapshot);
	while ((found = scan_next(scan, &cell, &err)) > 0)
		count++;
	assert_ok(found);
	scan_close(&scan);
	return count;
}

size_t count_keys(struct store *store, unsigned family)
{
	return count_cells(store, family, &(struct scan_range){ 0 });
}

struct family_stats bed_stats(struct bed *bed, unsigned family)
{
	struct family_stats stats;

	store_get_stats(bed->store, family, &stats);
	return stats;
}

size_t bed_count_files(struct bed *bed, const char *part, char path_r[PATH_MAX])
{
	struct buf paths = { 0 };
	size_t count = 0;

	sim_list_files(bed->sim, BED_DIR, &paths);
	for (size_t at = 0; at < paths.len; at += strlen(paths.data + at) + 1) {
		if (!strstr(paths.data + at, part))
			continue;
		count++;
		if (path_r)
			slice_copy(slice_of(paths.data + at), path_r, PATH_MAX);
	}
	buf_free(&paths);
	return count;
}

bool bed_files_hold(struct bed *bed, const char *bytes)
{
	struct buf paths = { 0 }, contents = { 0 };
	struct error err;

	sim_list_files(bed->sim, BED_DIR, &paths);
	for (size_t at = 0; at < paths.len; at += strlen(paths.data + at) + 1)
		if (env_read_file(bed->env, paths.data + at, &contents, &err) < 0)
			assert_int_equal(err.code, ENOENT);

	bool held = memmem(buf_slice(&contents).data, contents.len, bytes, strlen(bytes));

	buf_free(&paths);
	buf_free(&contents);
	return held;
}
