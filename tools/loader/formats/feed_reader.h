/* Recognises a feed's encoding and format, and cuts it into chunks that threads can work on side by side. */
#pragma once

#include "blocklist/mail/digest.h"
#include "tools/input/unpack/input.h"
#include "tools/loader/formats/format.h"

/* { 0 } is an empty chunk. It is reused from call to call, and holds about 256 KiB. */
struct feed_chunk {
	struct buf text;
	uint64_t first_line;
	/*
	 * The text is whole lines of a plain list, and is not yet parsed. A line that is
	 * a bare ASCII address or digest is a listed item as it stands; any other goes to feed_plain_line().
	 */
	bool plain, no_subdomains;
	unsigned roles; /* like the flag before it, from the options */
	struct buf items; /* otherwise, for feed_chunk_each() */
};

struct feed_reader;

/* As input_open(), with the sheet that the options call for. */
int feed_input_open(int fd, const char *name, const struct feed_options *options, struct input **input_r,
		    struct error *err);

/* Borrows the input and `name`, which is for messages, which start with NAME:LINE. */
int feed_reader_open(struct input *input, const char *name, const struct feed_options *options,
		     struct feed_reader **reader_r, struct error *err);
void feed_reader_close(struct feed_reader **reader);

/* True for an export that holds keys: its first line gives their digest and their kinds of entry. */
bool feed_reader_declares(const struct feed_reader *reader, enum digest_kind *digest_r, unsigned *kinds_r);

/* Whether an entry so far was not UTF-8, and was read as Latin-1 for want of an encoding. */
bool feed_reader_guessed(const struct feed_reader *reader);

/* From one thread at a time. Returns 1 for a chunk, 0 at the end, -1 on error. */
int feed_reader_next(struct feed_reader *reader, struct feed_chunk *chunk, struct error *err);

/* These need no reader. The first takes a chunk of either kind, the second a line without its LF. */
int feed_chunk_each(const struct feed_chunk *chunk, feed_visitor *visit, void *context, struct error *err);
int feed_plain_line(const struct feed_chunk *chunk, struct slice line, uint64_t number, feed_visitor *visit,
		    void *context, struct error *err);
void feed_chunk_free(struct feed_chunk *chunk);
