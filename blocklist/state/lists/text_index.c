#include "blocklist/state/lists/text_index.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/coding.h"
#include "base/pool.h"
#include "blocklist/state/lists/text_sort.h"

#define PARTS_MAX 8
#define MAGIC "bgtexts1"
/* All blocks have one size, so that a search needs no index of them. The first is the header. */
#define BLOCK_BYTES 8192
#define BLOCK_CONTENT (BLOCK_BYTES - 8)
#define ITEM_HEAD_MAX 5
#define WRITE_BYTES (32 * (size_t)BLOCK_BYTES)

struct part {
	struct run_range range;
	uint64_t id; /* which seeds its checksums */
	char file_name[32];
};

struct text_index {
	struct part part;
	struct file *file; /* NULL once `made` stands in for it */
	struct buf made;
	uint64_t blocks, missing, next_block;
	struct decoder items;
	bool held_back; /* the current item is yet to be given */
	enum key_state state;
	size_t len;
	char text[RUN_TEXT_MAX], block[BLOCK_BYTES];
};

/* Blocks on their way to a file, or without one into `out` for good. */
struct writing {
	uint64_t id;
	struct file *file;
	struct buf *out;
	uint64_t written;
};

size_t text_index_parts(const struct run *run)
{
	struct run_stats stats;

	run_get_stats(run, &stats);
	return stats.text_bytes ? smaller(stats.tables, PARTS_MAX) : 0;
}

static struct part part_of(struct run *run, size_t number)
{
	struct part part = { run_range(run, number, text_index_parts(run)), run_id(run) + number };

	snprintf(part.file_name, sizeof(part.file_name), "text-index-%zu", number);
	return part;
}

static void seal_block(char *block, uint64_t id, uint64_t at)
{
	save_le64(block + BLOCK_CONTENT, checksum(block, BLOCK_CONTENT, id + at));
}

/* Fills a block with the texts from `*next` on. */
static void encode_block(const struct sorted_texts *texts, size_t *next, struct buf *out)
{
	struct slice last = slice_of("");

	for (size_t end = out->len + BLOCK_CONTENT; *next < texts->count; ++*next) {
		struct slice text = sorted_text(texts, *next);
		size_t shared = 0;

		if (*next + 16 < texts->count)
			__builtin_prefetch(sorted_text(texts, *next + 16).data);
		if (out->len + ITEM_HEAD_MAX + text.len > end)
			return;
		while (shared < last.len && shared < text.len && last.data[shared] == text.data[shared])
			shared++;
		encode_varint(out, shared << 2 | texts->places[*next].state);
		encode_slice(out, slice_skip(text, shared));
		last = text;
	}
}

static int add_block(struct writing *writing, const struct sorted_texts *texts, size_t *next, struct error *err)
{
	struct buf *out = writing->out;
	size_t start = out->len;

	if (!buf_reserve(out, 2 * (size_t)BLOCK_BYTES))
		return error_no_memory(err);
	memset(out->data + start, 0, BLOCK_BYTES);
	/* The header's place is kept for it. */
	if (writing->written + start)
		encode_block(texts, next, out);
	out->len = start + BLOCK_BYTES;
	seal_block(out->data + start, writing->id, writing->written + start);
	if (!writing->file || (out->len < WRITE_BYTES && *next < texts->count))
		return 0;
	if (file_write(writing->file, out->data, out->len, writing->written, err) < 0)
		return -1;
	writing->written += out->len;
	out->len = 0;
	return 0;
}

/* `texts` is working memory. */
static int make_index(const struct part *part, struct sorted_texts *texts, struct file *file, struct buf *out,
		      struct error *err)
{
	struct writing writing = { part->id, file, out };
	char header[BLOCK_BYTES] = MAGIC;
	size_t next = 0;

	if (sorted_texts_read(part->range, texts, err) < 0)
		return -1;
	do {
		if (add_block(&writing, texts, &next, err) < 0)
			return -1;
	} while (next < texts->count);
	save_le64(header + 8, (writing.written + out->len) / BLOCK_BYTES);
	save_le64(header + 16, texts->missing);
	seal_block(header, writing.id, 0);
	if (file)
		return file_write(file, header, sizeof(header), 0, err);
	memcpy(out->data, header, sizeof(header));
	return 0;
}

/* What the threads that write a run's parts share. */
struct job {
	struct env *env;
	const char *folder;
	uint64_t memory; /* for each */
	struct error *err; /* the first failure */
	struct run *run;
	atomic_size_t next_part;
	atomic_bool failed;
};

/* The files are not synced, since they can be done without. */
static void write_parts(void *argument)
{
	AUTO(sorted_texts_free) struct sorted_texts texts = { 0 };
	AUTO(buf_free) struct buf bytes = { 0 };
	struct job *job = argument;
	struct error err;

	for (size_t number; !job->failed && (number = job->next_part++) < text_index_parts(job->run);) {
		AUTO(file_close) struct file *file = NULL;
		const struct part part = part_of(job->run, number);

		if (sorted_texts_memory(part.range) <= job->memory &&
		    (file_open_in(job->env, job->folder, part.file_name, OPEN_CREATE, &file, &err) < 0 ||
		     make_index(&part, &texts, file, &bytes, &err) < 0) &&
		    !atomic_exchange(&job->failed, true))
			*job->err = err;
	}
}

int text_index_write(struct env *env, const char *run_path, uint64_t memory, unsigned threads, struct error *err)
{
	struct job job = { env, run_path, memory / threads, err };

	if (run_open(env, run_path, NULL, NULL, &job.run, err) < 0)
		return -1;
	pool_run("texts", larger(smaller(threads, text_index_parts(job.run)), 1), write_parts, &job);
	run_release(&job.run);
	return job.failed ? -1 : 0;
}

static bool read_from_file(struct text_index *index, uint64_t at)
{
	struct error ignored;

	return index->file && file_read(index->file, index->block, BLOCK_BYTES, at, &ignored) == 0 &&
	       load_le64(index->block + BLOCK_CONTENT) == checksum(index->block, BLOCK_CONTENT, index->part.id + at) &&
	       (at || memcmp(index->block, MAGIC, strlen(MAGIC)) == 0);
}

static int read_block(struct text_index *index, uint64_t number, struct error *err)
{
	uint64_t at = number * BLOCK_BYTES;

	if (!read_from_file(index, at)) {
		AUTO(sorted_texts_free) struct sorted_texts texts = { 0 };

		file_close(&index->file);
		if (!index->made.len && make_index(&index->part, &texts, NULL, &index->made, err) < 0)
			return -1;
		if (at >= index->made.len)
			return error_code(err, EBADMSG, "a feed's index of texts does not fit it; load the list again");
		memcpy(index->block, index->made.data + at, BLOCK_BYTES);
	}
	index->items = (struct decoder){ slice_make(index->block, number ? BLOCK_CONTENT : 0) };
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
	index->state = head & 3;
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

int text_index_open(struct env *env, struct run *run, size_t part, struct slice from, struct text_index **index_r,
		    struct error *err)
{
	struct text_index *index = calloc(1, sizeof(*index));
	char folder[PATH_MAX];
	struct error ignored;

	if (!index)
		return error_no_memory(err);
	index->part = part_of(run_hold(run), part);
	run_get_folder(run, folder);
	file_open_in(env, folder, index->part.file_name, OPEN_READ, &index->file, &ignored);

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
	run_release(&(*index)->part.range.run);
	buf_free(&(*index)->made);
	free(*index);
	*index = NULL;
}

int text_index_next(struct text_index *index, struct slice *text_r, enum key_state *state_r, struct error *err)
{
	int found = index->held_back ? 1 : advance(index, err);

	index->held_back = false;
	*text_r = slice_make(index->text, index->len);
	*state_r = index->state;
	return found;
}

uint64_t text_index_missing(const struct text_index *index)
{
	return index->missing;
}
