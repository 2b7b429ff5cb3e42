/*
 * The one reader of every command: it unpacks and decodes a stream, and cuts it into chunks of whole records. A record
 * is a line; in CSV, lines that a quoted field joins.
 */
#pragma once

#include "tools/input/decode.h"
#include "tools/input/unpack/input.h"

enum reading {
	READ_ANYTHING, /* byte for byte */
	READ_BYTES, /* likewise, but UTF-16 is refused, since it cannot be cut so */
	READ_RECORDS, /* likewise, but UTF-16 comes as UTF-8, with its line ends, for decoding_restore() */
	READ_LINES, /* as UTF-8; a lone CR ends a line only in a stream that starts without LFs */
	READ_TEXT, /* as UTF-8, with every line end made an LF */
};

/* Start with zeros and set the first fields, or use records_open(). */
struct records {
	const char *name; /* for messages */
	ssize_t (*read)(void *context, void *data, size_t len, struct error *err); /* as input_read() */
	void *context;
	enum reading reading;
	size_t least; /* if not 0, so many bytes are waited for at a time */
	size_t line_max; /* if not 0, a longer line is an error, and `lines` is kept */
	char separator; /* of CSV; '\0' where every line is a record */

	uint64_t lines; /* in the chunks so far */
	struct buf rest; /* read, but not yet in a chunk */
	struct decoding decoding;
	bool begun, ended, after_cr;

	/* Of records_open(). */
	struct input *input;
	bool has_fd;
	int fd;
	off_t start; /* -1 if it is read only once */
	const char *encoding; /* as iconv names it, or NULL; set it before records_begin(). A byte-order mark wins. */
};

/* "-" is standard input. If it will be read `again`, a pipe is first copied to a file in TMPDIR that has no name. */
int records_open(struct records *records, const char *path, bool again, struct error *err);
/* Starts what was opened from its beginning. */
int records_begin(struct records *records, enum reading reading, struct error *err);
/* Harmless after records_open() has failed. */
void records_free(struct records *records);

/* Replaces the chunk's content. It waits for one record and no more. Returns 1, 0 at the end, or -1. */
int records_next(struct records *records, struct buf *chunk, struct error *err);
/* Appends what comes after `rest`, wherever that ends: for a look ahead, or for what has no lines. */
int records_fill(struct records *records, struct buf *text, struct error *err);
/* Puts text back before what has not been returned yet. */
int records_unread(struct records *records, struct slice text, struct error *err);

/* Takes the first record, with its newline if it has one, off a chunk that is not empty. Adds to `*lines`. */
struct slice take_record(struct slice *chunk, char separator, uint64_t *lines);

static inline struct slice without_newline(struct slice record)
{
	return slice_make(record.data, record.len - (record.len && record.data[record.len - 1] == '\n'));
}
