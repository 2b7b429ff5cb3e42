#include "store/bulk/build/run_salvage.h"

#include <stdlib.h>

#include "store/bulk/build/run_writer.h"
#include "store/bulk/run_cursor.h"
#include "store/common/mend.h"

/* The keys of one table on their way to the new run. */
struct saved_keys {
	struct sorted_keys sorted;
	char *text;
	size_t text_len;
};

static void saved_keys_free(struct saved_keys *saved)
{
	free(saved->sorted.keys);
	free(saved->sorted.states);
	free(saved->sorted.texts);
	free(saved->text);
}

static int make_room(struct saved_keys *saved, const struct table_entry *table, bool has_texts, struct error *err)
{
	saved->sorted.keys = calloc(table->keys, sizeof(*saved->sorted.keys));
	saved->sorted.states = calloc(table->keys, sizeof(*saved->sorted.states));
	saved->sorted.texts = has_texts ? calloc(table->keys, sizeof(*saved->sorted.texts)) : NULL;
	saved->text = malloc(table->text_bytes + 1);
	if (!saved->sorted.keys || !saved->sorted.states || (has_texts && !saved->sorted.texts) || !saved->text)
		return error_no_memory(err);
	return 0;
}

static void save_item(struct saved_keys *saved, const struct bulk_item *item)
{
	struct sorted_keys *sorted = &saved->sorted;

	sorted->keys[sorted->count] = item->key;
	sorted->states[sorted->count] = (uint8_t)item->state;
	if (sorted->texts) {
		sorted->texts[sorted->count] = slice_make(saved->text + saved->text_len, item->text.len);
		memcpy(saved->text + saved->text_len, item->text.data, item->text.len);
		saved->text_len += item->text.len;
	}
	sorted->count++;
}

/* `found` is what the cursor gave last. Returns the same once it has left the table. */
static int save_table(struct run_cursor *cursor, size_t table, int found, struct run_writer *writer,
		      struct run_salvage *salvage, struct error *err)
{
	const struct contents *contents = &cursor->run->contents;
	struct saved_keys saved = { 0 };
	AUTO(table_buffers_free) struct table_buffers buffers = { 0 };

	if (make_room(&saved, &contents->tables[table], contents->has_texts, err) < 0)
		found = -1;
	for (; found > 0 && cursor->table == table; found = run_cursor_next(cursor, err))
		save_item(&saved, &cursor->item);
	salvage->lost_keys += contents->tables[table].keys - saved.sorted.count;
	if (found >= 0 && writer && run_writer_add(writer, &saved.sorted, &buffers, err) < 0)
		found = -1;
	saved_keys_free(&saved);
	return found;
}

int run_open_damaged(struct env *env, const char *from, bool mends_blocks, struct run **run_r, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct run *run = *run_r = malloc(sizeof(*run));
	char path[PATH_MAX];

	if (!run)
		return error_no_memory(err);
	*run = (struct run){ .holders = 1, .mends = true, .mends_blocks = mends_blocks };
	if (path_format(path, err, "%s/" RUN_CONTENTS_FILE, from) < 0 || mend_read_file(env, path, &bytes, err) < 0)
		return -1;
	mend_flipped_bit(bytes.data, bytes.len, 0);
	if (contents_decode(buf_slice(&bytes), path, &run->contents, err) < 0) {
		run->contents.count = 0;
		run->unknown = true;
		return err->code == EBADMSG ? 0 : -1;
	}
	return file_open_in(env, from, RUN_TABLES_FILE, OPEN_READ, &run->file, err) < 0 && err->code != ENOENT ? -1 : 0;
}

static int save_tables(const struct run *run, struct run_writer *writer, struct run_salvage *salvage, struct error *err)
{
	struct error damage = { 0 };
	AUTO(run_cursor_free) struct run_cursor cursor = { .run = run, .damage = &damage };
	int found = run_cursor_next(&cursor, err);

	for (size_t i = 0; found >= 0 && i < run->contents.count; i++)
		found = save_table(&cursor, i, found, writer, salvage, err);
	return found < 0 ? -1 : 0;
}

static int write_run(struct env *env, const struct run *run, const char *to, double rate, struct run_salvage *salvage,
		     struct error *err)
{
	struct builder_options options = { .rate = rate,
					   .keep_text = run->contents.has_texts,
					   .filter = run->contents.filter };
	AUTO(run_writer_destroy) struct run_writer *writer = NULL;
	AUTO(run_release) struct run *written = NULL;

	if (run_writer_create(env, to, &options, &writer, err) < 0 || save_tables(run, writer, salvage, err) < 0 ||
	    run_writer_finish(writer, err) < 0 || run_open(env, to, NULL, NULL, &written, err) < 0)
		return -1;
	salvage->disk_bytes = written->stats.disk_bytes;
	return 0;
}

int run_salvage(struct env *env, const struct run *run, const char *to, double rate, struct run_salvage *salvage_r,
		struct error *err)
{
	*salvage_r = (struct run_salvage){ run->unknown, run->unknown };
	return to ? write_run(env, run, to, rate, salvage_r, err) : save_tables(run, NULL, salvage_r, err);
}
