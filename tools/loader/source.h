/* The chunks of several inputs, one after another, for many threads; and once more from the start, if possible. */
#pragma once

#include "tools/loader/formats/feed_reader.h"

struct load_input {
	int fd; /* a file, read from its present offset, or a pipe */
	const char *name; /* for messages */
};

/* { 0 } is empty. */
struct source_chunk {
	struct feed_chunk chunk;
	size_t input;
	bool declares; /* it is from an export of keys, with this digest and these kinds of entry */
	enum digest_kind digest;
	unsigned kinds;
	uint64_t position; /* the bytes taken from all inputs when it had been read */
};

struct source;

/* Borrows the inputs and the options. It keeps up to `replay_memory` of chunks if an input cannot be read twice. */
int source_open(const struct load_input *inputs, size_t count, const struct feed_options *options,
		uint64_t replay_memory, struct source **source_r, struct error *err);
void source_close(struct source **source);

/* Whether every input is a file, which can be read again. */
bool source_can_seek(const struct load_input *inputs, size_t count);
/* The bytes of all inputs, or 0 if that is not known. */
uint64_t source_size(const struct source *source);

/* Returns 1 for a chunk, which is `scratch` or the source's own; 0 at the end or after an error; -1 on error. */
int source_next(struct source *source, struct source_chunk *scratch, const struct source_chunk **chunk_r,
		struct error *err);

/* While no thread reads. Returns 1 if it is back at the start, 0 if a pipe has gone too far for that, -1 on error. */
int source_rewind(struct source *source, struct error *err);

/* Of all the content, decompressed, once it has been read. */
uint64_t source_checksum(const struct source *source);
/* The name of the first input in which an entry was not UTF-8 and was read as Latin-1, or NULL. */
const char *source_guessed_input(const struct source *source);
