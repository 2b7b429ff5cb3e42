/* Reads a feed from memory, and writes down what it gave. */
#pragma once

#include "tools/loader/formats/feed_reader.h"

/* An input named "feed". */
int input_from_bytes(struct slice bytes, struct input **input_r, struct error *err);

/*
 * Appends a word for each item, with spaces between: the entry as it would be stored, after a ! if it is an exception;
 * "#md5" and the like for a digest; or "?LINE" for one that would be skipped. One that is not counted is in
 * parentheses.
 */
int transcribe(struct slice bytes, const struct feed_options *options, struct buf *words, struct error *err);
