#include "blocklist/lists/text_index.h"

#include <stdlib.h>

#include "base/coding.h"
#include "blocklist/lists/text_sort.h"

#define FILE_NAME "text-index"
#define MAGIC "bgtexts1"
/* All blocks have one size, so that a search needs no index of them. The first is the header. */
#define BLOCK_BYTES 8192
#define BLOCK_ROOM (BLOCK_BYTES - 8)
#define ITEM_HEAD_MAX 5

struct text_index {
	struct run *run;
	struct file *file; /* NULL once `made` stands in for it */
	struct buf made;
	uint64_t blocks, missing, next_block;
	struct decoder items;
	bool held_back; /* the current item is yet to be given */
	enum mark mark;
	size_t len;
	char text[RUN_TEXT_MAX], block[BLOCK_BYTES];
};

static void pad_block(struct buf *out)
{
	size_t padding = BLOCK_BYTES - out->len % BLOCK_BYTES;
	char *room = buf_reserve(out, padding);

	if (room) {
		memset(room, 0, padding);
		out->len += padding;
	}
}

static void encode_texts(const struct sorted_texts *texts, struct buf *out)
{
	struct slice last = slice_of("");

	for (size_t i = 0; i < texts->count; i++) {
		struct slice text = sorted_text(texts, i);
		size_t shared = 0;

		if (i + 8 < texts->count)
			__builtin_prefetch(sorted_text(texts, i + 8).data);
		if (out->len % BLOCK_BYTES + ITEM_HEAD_MAX + text.len > BLOCK_ROOM) {
			pad_block(out);
			last.len = 0;
		}
		while (shared < last.len && shared < text.len && last.data[shared] == text.data[shared])
			shared++;
		encode_varint(out, shared << 2 | texts->places[i].mark);
		encode_slice(out, slice_skip(text, shared));
		last = text;
	}
	if (texts->count)
		pad_block(out);
}

static int make_index(struct run *run, struct buf *out, struct error *err)
{
	AUTO(sorted_texts_free) struct sorted_texts texts = { 0 };

	if (sorted_texts_read(run, &texts, err) < 0)
		return -1;
	buf_append_string(out, MAGIC);
	pad_block(out);
	encode_texts(&texts, out);
	if (buf_check(out, err) < 0)
		return -1;
	save_le64(out->data + 8, out->len / BLOCK_BYTES);
	save_le64(out->data + 16, texts.missing);
	for (size_t at = 0; at < out->len; at += BLOCK_BYTES)
		save_le64(out->data + at + BLOCK_ROOM, checksum(out->data + at, BLOCK_ROOM, run_id(run) + at));
	return 0;
}

int text_index_write(struct env *env, const char *run_path, uint64_t memory, struct error *err)
{
	AUTO(run_release) struct run *run = NULL;
	AUTO(file_close) struct file *file = NULL;
	AUTO(buf_free) struct buf bytes = { 0 };
	struct run_stats stats;

	if (run_open(env, run_path, NULL, NULL, &run, err) < 0)
		return -1;
	run_get_stats(run, &stats);
	if (!stats.text_bytes || 2 * (stats.keys * sizeof(struct text_place) + stats.text_bytes) > memory)
		return 0;
	/* It is not synced, since it can be done without. */
	if (make_index(run, &bytes, err) < 0 || file_open_in(env, run_path, FILE_NAME, OPEN_CREATE, &file, err) < 0)
		return -1;
	return file_write(file, bytes.data, bytes.len, 0, err);
}

static bool read_from_file(struct text_index *index, uint64_t at)
{
	struct error ignored;

	return index->file && file_read(index->file, index->block, BLOCK_BYTES, at, &ignored) == 0 &&
	       load_le64(index->block + BLOCK_ROOM) == checksum(index->block, BLOCK_ROOM, run_id(index->run) + at) &&
	       (at || memcmp(index->block, MAGIC, strlen(MAGIC)) == 0);
}

static int read_block(struct text_index *index, uint64_t number, struct error *err)
{
	uint64_t at = number * BLOCK_BYTES;

	if (!read_from_file(index, at)) {
		file_close(&index->file);
		if (!index->made.len && make_index(index->run, &index->made, err) < 0)
			return -1;
		if (at >= index->made.len)
			return error_code(err, EBADMSG, "a feed's index of texts does not fit it; load the list again");
		memcpy(index->block, index->made.data + at, BLOCK_BYTES);
	}
	index->items = (struct decoder){ slice_make(index->block, number ? BLOCK_ROOM : 0) };
	index->next_block = number + 1;
	index->len = 0;
	return 0;
}

static int advance(struct text_index *index, struct error *err)
{
	while (!index->items.rest.len || !index->items.rest.data[0]) {
		if (index->next_block >= index->blocks)
			return 0;
		if (read_block(index, index->next_block, err) < 0)
			return -1;
	}

	uint64_t head = decode_varint(&index->items), shared = head >> 2;
	struct slice rest = decode_slice(&index->items);

	if (index->items.failed || shared > index->len || rest.len > RUN_TEXT_MAX - shared)
		return error_code(err, EBADMSG, "a feed's index of texts is malformed; load the list again");
	memcpy(index->text + shared, rest.data, rest.len);
	index->len = shared + rest.len;
	index->mark = head & 3;
	return 1;
}

static bool is_below(const struct text_index *index, struct slice text)
{
	return slice_compare(slice_make(index->text, index->len), text) < 0;
}

static int seek(struct text_index *index, struct slice from, struct error *err)
{
	uint64_t low = 0, high = from.len ? index->blocks : 0;
	int more;

	while (low + 1 < high) {
		uint64_t middle = low + (high - low) / 2;

		if (read_block(index, middle, err) < 0 || advance(index, err) < 0)
			return -1;
		*(is_below(index, from) ? &low : &high) = middle;
	}
	if (read_block(index, low, err) < 0)
		return -1;
	while ((more = advance(index, err)) > 0 && is_below(index, from))
		continue;
	index->held_back = more > 0;
	return more < 0 ? -1 : 0;
}

int text_index_open(struct env *env, struct run *run, struct slice from, struct text_index **index_r, struct error *err)
{
	struct text_index *index = calloc(1, sizeof(*index));
	char folder[PATH_MAX];
	struct error ignored;

	if (!index)
		return error_no_memory(err);
	index->run = run_hold(run);
	run_get_folder(run, folder);
	file_open_in(env, folder, FILE_NAME, OPEN_READ, &index->file, &ignored);

	int result = read_block(index, 0, err);

	index->blocks = load_le64(index->block + 8);
	index->missing = load_le64(index->block + 16);
	if (result < 0 || seek(index, from, err) < 0) {
		text_index_close(&index);
		return -1;
	}
	*index_r = index;
	return 0;
}

void text_index_close(struct text_index **index)
{
	if (!*index)
		return;
	file_close(&(*index)->file);
	run_release(&(*index)->run);
	buf_free(&(*index)->made);
	free(*index);
	*index = NULL;
}

int text_index_next(struct text_index *index, struct slice *text_r, enum mark *mark_r, struct error *err)
{
	int found = index->held_back ? 1 : advance(index, err);

	index->held_back = false;
	*text_r = slice_make(index->text, index->len);
	*mark_r = index->mark;
	return found;
}

uint64_t text_index_missing(const struct text_index *index)
{
	return index->missing;
}
