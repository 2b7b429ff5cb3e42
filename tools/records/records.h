/* Cuts a stream into chunks of whole records. A record is a line; in CSV, lines that a quoted field joins. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"

/* Start with zeros and set the first three fields. */
struct records {
	const char *name; /* for messages */
	ssize_t (*read)(void *context, void *data, size_t len, struct error *err); /* as input_read() */
	void *context;
	char separator; /* of CSV; '\0' where every line is a record */
	struct buf rest;
	bool ended;
};

/* Replaces the chunk's content. It waits for one record and no more. Returns 1, 0 at the end, or -1. */
int records_next(struct records *records, struct buf *chunk, struct error *err);
/* Puts text back before what has not been returned yet. */
int records_unread(struct records *records, struct slice text, struct error *err);
void records_free(struct records *records);

/* Takes the first record, with its newline if it has one, off a chunk that is not empty. Adds to `*lines`. */
struct slice take_record(struct slice *chunk, char separator, uint64_t *lines);

static inline struct slice without_newline(struct slice record)
{
	return slice_make(record.data, record.len - (record.len && record.data[record.len - 1] == '\n'));
}
