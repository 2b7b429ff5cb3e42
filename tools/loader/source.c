#include "tools/loader/source.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct kept_chunk {
	struct source_chunk chunk;
	struct kept_chunk *next;
};

struct source {
	const struct load_input *inputs;
	size_t count;
	struct feed_options options;
	bool can_seek;
	uint64_t size;

	pthread_mutex_t mutex;
	bool failed;
	size_t current;
	struct input *input;
	struct feed_reader *reader;
	uint64_t position, checksum; /* of the inputs before the current one */
	const char *guessed_input;

	/* A pipe's first chunks, for source_rewind(). `cursor` points to the link that is given or filled next. */
	struct kept_chunk *kept, **cursor;
	uint64_t replay_left;
	bool past_kept;

	off_t starts[];
};

static bool is_file(int fd, struct stat *status_r)
{
	return fstat(fd, status_r) == 0 && S_ISREG(status_r->st_mode);
}

bool source_can_seek(const struct load_input *inputs, size_t count)
{
	struct stat status;

	for (size_t i = 0; i < count; i++)
		if (!is_file(inputs[i].fd, &status))
			return false;
	return true;
}

int source_open(const struct load_input *inputs, size_t count, const struct feed_options *options,
		uint64_t replay_memory, struct source **source_r, struct error *err)
{
	struct source *source = calloc(1, sizeof(*source) + count * sizeof(source->starts[0]));
	struct stat status;

	if (!source)
		return error_no_memory(err);
	source->inputs = inputs;
	source->count = count;
	source->options = *options;
	source->options.is_sole_input = count == 1;
	source->can_seek = source_can_seek(inputs, count);
	source->replay_left = source->can_seek ? 0 : replay_memory;
	source->cursor = &source->kept;
	pthread_mutex_init(&source->mutex, NULL);
	for (size_t i = 0; i < count; i++) {
		source->starts[i] = lseek(inputs[i].fd, 0, SEEK_CUR);
		if (source->can_seek && is_file(inputs[i].fd, &status) && status.st_size > source->starts[i])
			source->size += status.st_size - source->starts[i];
		/* A larger pipe lets the writer run ahead. Anything else refuses this, which is harmless. */
		(void)fcntl(inputs[i].fd, F_SETPIPE_SZ, (int)MIB);
	}
	*source_r = source;
	return 0;
}

static void close_current(struct source *source)
{
	feed_reader_close(&source->reader);
	input_close(&source->input);
}

void source_close(struct source **source)
{
	struct source *closing = *source;

	if (!closing)
		return;
	close_current(closing);
	while (closing->kept) {
		struct kept_chunk *first = closing->kept;

		closing->kept = first->next;
		feed_chunk_free(&first->chunk.chunk);
		free(first);
	}
	free(closing);
	*source = NULL;
}

static int open_current(struct source *source, struct error *err)
{
	const struct load_input *current = &source->inputs[source->current];
	int fd = fcntl(current->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_sys(err, errno, "cannot read %s", current->name);
	if (feed_input_open(fd, current->name, &source->options, &source->input, err) < 0)
		return -1;
	return feed_reader_open(source->input, current->name, &source->options, &source->reader, err);
}

static void finish_current(struct source *source)
{
	uint8_t bytes[8];

	save_le64(bytes, input_checksum(source->input));
	source->checksum = source->current ? checksum(bytes, sizeof(bytes), source->checksum) : load_le64(bytes);
	source->position += input_position(source->input);
	if (!source->guessed_input && feed_reader_guessed(source->reader))
		source->guessed_input = source->inputs[source->current].name;
	close_current(source);
	source->current++;
}

static int read_chunk(struct source *source, struct source_chunk *chunk, struct error *err)
{
	for (; source->current < source->count; finish_current(source)) {
		if (!source->reader && open_current(source, err) < 0)
			return -1;
		int found = feed_reader_next(source->reader, &chunk->chunk, err);
		if (found < 0)
			return -1;
		if (found) {
			chunk->input = source->current;
			chunk->declares = feed_reader_declares(source->reader, &chunk->digest, &chunk->kinds);
			chunk->position = source->position + input_position(source->input);
			return 1;
		}
	}
	return 0;
}

/* Moves the chunk to the end of those kept, if there is room for it. */
static void keep_chunk(struct source *source, struct source_chunk *chunk)
{
	uint64_t size = sizeof(struct kept_chunk) + chunk->chunk.text.capacity + chunk->chunk.items.capacity;
	struct kept_chunk *kept = !source->past_kept && size <= source->replay_left ? malloc(sizeof(*kept)) : NULL;

	if (!kept) {
		source->past_kept = true;
		return;
	}
	*kept = (struct kept_chunk){ .chunk = *chunk };
	*chunk = (struct source_chunk){ 0 };
	*source->cursor = kept;
	source->replay_left -= size;
}

static int next_chunk(struct source *source, struct source_chunk *scratch, const struct source_chunk **chunk_r,
		      struct error *err)
{
	if (!*source->cursor) {
		int found = read_chunk(source, scratch, err);

		if (found <= 0)
			return found;
		keep_chunk(source, scratch);
	}
	*chunk_r = scratch;
	if (*source->cursor) {
		*chunk_r = &(*source->cursor)->chunk;
		source->cursor = &(*source->cursor)->next;
	}
	return 1;
}

int source_next(struct source *source, struct source_chunk *scratch, const struct source_chunk **chunk_r,
		struct error *err)
{
	pthread_mutex_lock(&source->mutex);
	int found = source->failed ? 0 : next_chunk(source, scratch, chunk_r, err);
	source->failed |= found < 0;
	pthread_mutex_unlock(&source->mutex);
	return found;
}

int source_rewind(struct source *source, struct error *err)
{
	source->cursor = &source->kept;
	if (!source->can_seek)
		return !source->past_kept;
	close_current(source);
	source->current = source->position = source->checksum = 0;
	for (size_t i = 0; i < source->count; i++)
		if (lseek(source->inputs[i].fd, source->starts[i], SEEK_SET) < 0)
			return error_sys(err, errno, "cannot read %s again", source->inputs[i].name);
	return 1;
}

uint64_t source_size(const struct source *source)
{
	return source->size;
}

uint64_t source_checksum(const struct source *source)
{
	return source->checksum;
}

const char *source_guessed_input(const struct source *source)
{
	return source->guessed_input;
}
