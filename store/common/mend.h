/* Getting the most out of a damaged file. */
#pragma once

#include "base/env.h"

/* Each bit is tried against the checksum. The time grows as the square of the size, so nothing larger is tried. */
#define MEND_BYTES_MAX ((size_t)512 * 1024)

/* The bytes end in the checksum of the others. True if that holds, as they are or now that one bit is flipped back. */
bool mend_flipped_bit(char *bytes, size_t len, uint64_t seed);
/* Appends the file, with zeros for the pages that the disk cannot read. A missing file is an empty one. */
int mend_read_file(struct env *env, const char *path, struct buf *content, struct error *err);
