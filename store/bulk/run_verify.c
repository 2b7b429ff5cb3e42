/* Checking and copying a whole run. */
#include <stdlib.h>

#include "base/units.h"
#include "store/bulk/run_cursor.h"

#define COPY_BUFFER MIB

/* Takes the table's keys from the cursor, and sees that its filter would let each through. */
static int verify_table(const struct run_table *table, struct run_cursor *cursor, struct error *err)
{
	const struct table_entry *entry = table->entry;
	struct bloom filter = { 0 };
	int result =
		bloom_init(&filter, entry->shape, err) < 0 ? -1 : run_read_filter(cursor->run, entry, filter.bits, err);

	for (uint64_t i = 0; result == 0 && i < entry->keys; i++) {
		if (run_cursor_next(cursor, err) < 0)
			result = -1;
		else if (!bloom_may_contain(&filter, stretch_key(&table->stretch, cursor->item.key)))
			result = run_damage(cursor->run, err, "filter", table_filter_offset(entry));
	}
	bloom_free(&filter);
	return result;
}

int run_verify(struct run *run, struct error *err)
{
	struct run_cursor cursor = { .run = run };
	struct contents contents;
	int result = run_read_contents(run, &contents, err);

	free(contents.tables);
	for (size_t i = 0; result == 0 && i < run->contents.count; i++)
		result = verify_table(&run->tables[i], &cursor, err);
	if (result == 0)
		result = run_cursor_next(&cursor, err);
	run_cursor_free(&cursor);
	return result;
}

static int copy_bytes(struct file *from, struct file *to, struct error *err)
{
	uint64_t size;

	if (file_size(from, &size, err) < 0)
		return -1;

	char *buffer = malloc(smaller(size + 1, COPY_BUFFER));
	int result = buffer ? 0 : error_no_memory(err);

	for (uint64_t at = 0; result == 0 && at < size; at += COPY_BUFFER) {
		size_t len = smaller(size - at, COPY_BUFFER);

		result = file_read(from, buffer, len, at, err) < 0 ? -1 : file_write(to, buffer, len, at, err);
		file_start_sync(to);
	}
	free(buffer);
	return result;
}

static int copy_file(struct file *from, const char *folder, const char *name, struct error *err)
{
	char path[PATH_MAX];
	struct file *to = NULL;
	bool failed = path_format(path, err, "%s/%s", folder, name) < 0 ||
		      file_open(from->env, path, OPEN_CREATE, &to, err) < 0 || copy_bytes(from, to, err) < 0 ||
		      file_sync(to, err) < 0;

	file_close(&to);
	return failed ? -1 : 0;
}

int run_copy(struct run *run, const char *path, struct error *err)
{
	struct env *env = run->file->env;
	struct run *copy = NULL;

	if (env_make_dir(env, path, err) < 0 || copy_file(run->file, path, RUN_TABLES_FILE, err) < 0 ||
	    copy_file(run->contents_file, path, RUN_CONTENTS_FILE, err) < 0 || env_sync_dir(env, path, err) < 0)
		return -1;

	int result = run_open(env, path, NULL, NULL, &copy, err) < 0 ? -1 : run_verify(copy, err);

	run_release(&copy);
	/* Damage most likely came from the original, and then that is the file to name. */
	if (result < 0 && err->code == EBADMSG)
		run_verify(run, err);
	return result;
}
