/* A file or pipe that the user named, read as records and decompressed if need be. */
#pragma once

#include "tools/feed/charset.h"
#include "tools/records/records.h"

struct stream {
	int fd;
	off_t start; /* -1 if it is read only once */
	struct input *input;
	struct charset_reader decoder;
	struct buf decoded;
	struct records records;
};

/* "-" is standard input. If it will be read `again`, a pipe is first copied to a file in TMPDIR that has no name. */
int stream_open(struct stream *stream, const char *path, bool again, struct error *err);
/*
 * Both make `records` start at the beginning. The stream must then stay where it is in memory. UTF-16 cannot be cut
 * into records byte for byte, so the first refuses it, and the second turns it into UTF-8.
 */
int stream_begin(struct stream *stream, struct error *err);
int stream_begin_decoded(struct stream *stream, struct error *err);
/* Harmless after stream_open() has failed. */
void stream_close(struct stream *stream);
