/* Bytes as UTF-8 text. */
#pragma once

#include <iconv.h>

#include "base/buf.h"

/* { 0 } takes each line for UTF-8, or for Latin-1 if it is not that. For one thread at a time. */
struct decoding {
	const char *encoding; /* another, as iconv names it; set it before the first call */
	iconv_t converter;
	struct buf undecoded;
	bool has_guessed, guessed[128]; /* whether any character from U+0080 on was read as Latin-1, and which */
};

/* The encoding that these first bytes mark, if it is UTF-16 or UTF-32; else NULL. */
const char *decode_marked(struct slice start);
int decode_check_name(const char *encoding, struct error *err);
/* Whether it is all UTF-8. */
bool decode_is_needless(struct slice bytes);
/* Decodes, in place, what the buffer holds from `start` on. Unless `ended`, half a character or a line waits for its
 * rest. */
int decode(struct decoding *decoding, struct buf *text, size_t start, bool ended, struct error *err);
/* Appends UTF-8 text in the UTF-16 or UTF-32 that it was decoded from. */
int decoding_restore(const struct decoding *decoding, struct slice text, struct buf *bytes, struct error *err);
/* Whether decoded text has a character that was read as Latin-1 somewhere. */
bool decoding_guessed_in(const struct decoding *decoding, struct slice text);
void decoding_free(struct decoding *decoding);
