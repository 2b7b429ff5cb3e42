#include "blocklist/state/lists/feed_patterns.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/pattern.h"

#define CHUNK_BYTES (RUN_TEXT_MAX - 1)

/* No entry has a control character, so none has such a key. */
static int chunk_key(const struct feed_version *version, uint64_t number, struct key128 *key_r, struct error *err)
{
	char name[40];
	struct slice text = slice_make(name, (size_t)snprintf(name, sizeof(name), "\1patterns %" PRIu64, number));

	return digest_many(version->digest, &text, 1, key_r, err);
}

int feed_patterns_add(struct builder *builder, struct slice table, struct feed_version *version, struct error *err)
{
	char chunk[1 + CHUNK_BYTES] = { '\1' };
	struct key128 key;

	for (version->pattern_chunks = 0; table.len; version->pattern_chunks++) {
		size_t len = smaller(table.len, CHUNK_BYTES);
		struct slice text = slice_make(chunk, 1 + len);

		memcpy(chunk + 1, table.data, len);
		table = slice_skip(table, len);
		if (chunk_key(version, version->pattern_chunks, &key, err) < 0 ||
		    builder_add(builder, 0, &key, &text, 1, KEY_LISTED, err) < 0)
			return -1;
	}
	return 0;
}

/* Takes a table's chunks in order. Those that `store repair` has given up are empty. */
struct assembly {
	struct buf *table;
	bool has_conditions; /* it may have */
	bool found, has_gap, in_gap;
	size_t head; /* the length of what lies before the first gap */
};

/* Between two gaps nothing shows whether a line stood inside an `if`, and without that it would match too much. */
static void take_chunk(struct assembly *assembly, struct slice chunk)
{
	struct buf *table = assembly->table;

	if (!chunk.len) {
		table->len -= after_last(buf_slice(table), '\n').len;
		assembly->head = assembly->has_gap ? assembly->head : table->len;
		table->len = assembly->has_conditions ? assembly->head : table->len;
		assembly->has_gap = assembly->in_gap = true;
		return;
	}
	assembly->found = true;
	chunk = slice_skip(chunk, 1);
	if (assembly->in_gap && has_char(chunk, '\n')) {
		chunk = slice_skip(chunk, before_first(chunk, '\n').len + 1);
		assembly->in_gap = false;
	}
	buf_append_slice(table, assembly->in_gap ? slice_of("") : chunk);
}

/* Gives what follows the last `endif` that has no `if`, and counts each `if` that stays open. */
static struct slice balance(struct slice lines, size_t *depth_r)
{
	struct slice rest = lines;

	*depth_r = 0;
	for (struct pattern_line line; pattern_line_take(&rest, &line);) {
		lines = line.op == PATTERN_ENDIF && !*depth_r ? rest : lines;
		*depth_r += line.op == PATTERN_IF || line.op == PATTERN_UNLESS;
		*depth_r -= line.op == PATTERN_ENDIF && *depth_r;
	}
	return lines;
}

static int finish_assembly(const struct assembly *assembly, struct error *err)
{
	struct buf *table = assembly->table;
	AUTO(buf_free) struct buf tail = { 0 };
	size_t depth;

	if (!assembly->has_gap)
		return buf_check(table, err);
	buf_append_slice(&tail, balance(slice_skip(buf_slice(table), assembly->head), &depth));
	table->len = assembly->head;
	for (balance(buf_slice(table), &depth); depth; depth--)
		pattern_line_append(table, &(struct pattern_line){ PATTERN_ENDIF });
	buf_append_slice(table, buf_slice(&tail));
	return buf_check(&tail, err) < 0 ? -1 : buf_check(table, err);
}

/* The table lies whole in the newest run that has any of it. An older run's chunk would not fit a gap. */
int feed_patterns_read(const struct feed_version *version, struct bulk *bulk, struct buf *table, struct error *err)
{
	AUTO(buf_free) struct buf chunk = { 0 };
	struct assembly assembly = { table };
	struct key128 key;

	if (version->pattern_chunks && bulk_check(bulk, err) < 0)
		return -1;
	for (size_t i = version->pattern_chunks ? bulk_run_count(bulk) : 0; i-- && !assembly.found;) {
		AUTO(bulk_release) struct bulk *alone = NULL;

		assembly = (struct assembly){ table, version->is_postfix };
		if (bulk_create(&(struct run *){ bulk_run(bulk, i) }, 1, &alone, err) < 0)
			return -1;
		for (uint64_t number = 0; number < version->pattern_chunks; number++) {
			buf_clear(&chunk);
			if (chunk_key(version, number, &key, err) < 0 || bulk_get_text(alone, key, &chunk, err) < 0 ||
			    buf_check(&chunk, err) < 0)
				return -1;
			take_chunk(&assembly, buf_slice(&chunk));
		}
	}
	return finish_assembly(&assembly, err);
}

static int count_patterns(const struct feed_version *version, const json_t *chunks, uint64_t *count, struct error *err)
{
	AUTO(buf_free) struct buf table = { 0 };
	struct assembly assembly = { &table, version->is_postfix };
	struct pattern_line line;
	struct key128 key;

	for (uint64_t number = 0; number < version->pattern_chunks; number++) {
		if (chunk_key(version, number, &key, err) < 0)
			return -1;

		const json_t *chunk = json_object_getn(chunks, (const char *)&key, sizeof(key));

		take_chunk(&assembly, slice_make(json_string_value(chunk), json_string_length(chunk)));
	}
	if (finish_assembly(&assembly, err) < 0)
		return -1;
	for (struct slice rest = buf_slice(&table); pattern_line_take(&rest, &line);)
		*count += line.op == PATTERN_MATCH || line.op == PATTERN_MISMATCH;
	return 0;
}

int feed_count_left(const struct feed_version *version, struct bulk *left, uint64_t *count_r, struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *cursor = NULL;
	AUTO(json_decrefp) json_t *chunks = json_object();
	struct error damage = { 0 };
	struct bulk_item item;
	int more;

	if (bulk_cursor_open(left, &cursor, err) < 0)
		return -1;
	bulk_cursor_pass_damage(cursor, &damage);
	*count_r = 0;
	for (size_t newest = 0; (more = bulk_cursor_next(cursor, &item, err)) > 0;) {
		*count_r += !feed_item_is_chunk(&item);
		if (!feed_item_is_chunk(&item) || item.run < newest)
			continue;
		if (item.run > newest)
			json_object_clear(chunks);
		newest = item.run;
		if (json_object_setn_new_nocheck(chunks, (const char *)&item.key, sizeof(item.key),
						 json_stringn_nocheck(item.text.data, item.text.len)) < 0)
			return error_no_memory(err);
	}
	return more < 0 ? -1 : count_patterns(version, chunks, count_r, err);
}
