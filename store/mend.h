/* Finding one flipped bit by trying each against the checksum. It is for the parts that describe much other data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The time grows as the square of the size, so nothing larger is tried. */
#define MEND_BYTES_MAX ((size_t)512 * 1024)

/* The bytes end in the checksum of the others. True if that holds, as they are or now that one bit is flipped back. */
bool mend_flipped_bit(char *bytes, size_t len, uint64_t seed);
