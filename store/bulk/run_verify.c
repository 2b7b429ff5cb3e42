/* Checking and copying a whole run. */
#include <stdlib.h>

#include "store/bulk/run_cursor.h"

static bool filter_may_contain(const struct filter_type *type, const union table_filter *filter, struct key128 key)
{
	bool maybe;

	type->probe(&filter, &key, 1, &maybe);
	return maybe;
}

/* Takes the table's keys from the cursor, and sees that its filter would let each through. */
static int verify_table(const struct run_table *table, struct run_cursor *cursor, struct error *err)
{
	const struct filter_type *type = cursor->run->filter_type;
	const struct table_entry *entry = table->entry;
	union table_filter filter;
	struct region bits;

	if (region_create(&bits, entry->filter_bytes, true, err) < 0)
		return -1;
	int result = run_read_filter(cursor->run, entry, bits.data, err);

	type->attach(&filter, &entry->shape, bits.data);
	for (uint64_t i = 0; result == 0 && i < entry->keys; i++) {
		if (run_cursor_next(cursor, err) < 0)
			result = -1;
		else if (!filter_may_contain(type, &filter, stretch_key(&table->stretch, cursor->item.key)))
			result = run_damage(cursor->run, err, "filter", table_filter_offset(entry));
	}
	region_free(&bits);
	return result;
}

int run_verify(struct run *run, struct error *err)
{
	AUTO(run_cursor_free) struct run_cursor cursor = { .run = run };
	struct contents contents;
	int result = run_read_contents(run, &contents, err);

	free(contents.tables);
	for (size_t i = 0; result == 0 && i < run->contents.count; i++)
		result = verify_table(&run->tables[i], &cursor, err);
	if (result == 0)
		result = run_cursor_next(&cursor, err);
	return result < 0 ? error_name_repair(err) : 0;
}

static int copy_file(struct file *from, const char *folder, const char *name, struct error *err)
{
	AUTO(file_close) struct file *to = NULL;
	uint64_t size;
	if (file_size(from, &size, err) < 0 || file_open_in(from->env, folder, name, OPEN_CREATE, &to, err) < 0 ||
	    file_copy(from, to, size, err) < 0)
		return -1;
	return 0;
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
