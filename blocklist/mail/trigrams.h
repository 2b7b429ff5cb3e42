/* Reads off a regular expression what any text that it matches must hold. Where in doubt, it asks for less. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

#define CLAUSE_TRIGRAMS_MAX 64

/* Three bytes in a row, in lower case, as one number. */
static inline uint32_t trigram_at(const char *bytes)
{
	return (uint32_t)(uint8_t)ascii_lower(bytes[0]) << 16 | (uint32_t)(uint8_t)ascii_lower(bytes[1]) << 8 |
	       (uint8_t)ascii_lower(bytes[2]);
}

struct clause {
	uint32_t trigrams[CLAUSE_TRIGRAMS_MAX];
	size_t count;
};

/* Gives at least one clause. A text that matches holds every trigram of one of them; a clause may have none. */
void trigrams_of_regex(struct slice regex, void (*take)(void *context, const struct clause *clause), void *context);
