/* Writes text from outside so that it stays text. */
#pragma once

#include "base/buf.h"

/* For a terminal or a log: control characters, direction overrides and bytes that are not UTF-8 become \xNN. */
void text_escape(struct buf *out, struct slice text);

/* " key=value" for a log line, the value quoted and escaped unless it is one plain word. */
void text_field(struct buf *out, const char *key, struct slice value);

/* A JSON string with its quotes, in ASCII. Bytes that are not UTF-8 become U+FFFD. */
void text_json(struct buf *out, struct slice text);

/* The text as UTF-8: bytes that are not become U+FFFD. */
void text_mend(struct buf *out, struct slice text);

/* How many bytes at its start are ASCII, and how many text_json() would copy as they are. */
size_t text_ascii_length(struct slice text);
size_t text_json_plain_length(struct slice text);

/* One word for a POSIX shell, quoted if need be. */
void text_shell_word(struct buf *out, struct slice word);

/* Whether it is UTF-8 without control characters. */
bool text_is_printable(struct slice text);
/* Appends it in lower case. Of text that is not UTF-8, only the ASCII letters change. */
void append_lower_case(struct buf *out, struct slice text);
/* In lower case. */
void text_hex(struct buf *out, struct slice bytes);

/* Finds the nearest of some names to a mistyped word: start with { .word = ... }, offer each name, read `best`. */
struct suggestion {
	const char *word;
	const char *best; /* NULL if none is near */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
