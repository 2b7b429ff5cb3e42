/* An input as text: UTF-16 and UTF-32 become UTF-8, and every line end becomes LF. */
#pragma once

#include <iconv.h>

#include "base/buf.h"
#include "tools/feed/input.h"

/* Start with { .input = ..., .name = ... }. */
struct charset_reader {
	struct input *input;
	const char *name;
	bool ended;

	bool started, after_cr;
	const char *wide; /* the name of the encoding, if it is not one of single bytes */
	iconv_t converter;
	struct buf undecoded;
};

/* Appends what about `wanted` bytes of input give; less only at the end. Bytes that are not UTF-8 are left. */
int charset_read(struct charset_reader *reader, struct buf *text, size_t wanted, struct error *err);
void charset_reader_free(struct charset_reader *reader);

/* The text itself if it is UTF-8, else a copy in `scratch` in which the other bytes are read as Windows-1252. */
int charset_to_utf8(struct slice *text, struct buf *scratch, struct error *err);
