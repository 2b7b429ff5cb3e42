/* Reads long texts 64 bytes at a time. */
#pragma once

#include "base/lanes.h"

#define SCAN_BLOCK 64

/* A bit for each byte of the block that is in one of the ranges. They are a literal, such as "az09". */
LANES_INLINE uint64_t scan_block(const char *block, const char *ranges)
{
	size_t len = __builtin_strlen(ranges);
	uint64_t places = 0;

#pragma GCC unroll 4
	for (size_t at = 0; at < SCAN_BLOCK; at += sizeof(lanes)) {
		lanes bytes = lanes_load(block + at), found = { 0 };

#pragma GCC unroll 4
		for (size_t i = 0; i < len; i += 2) {
			uint8_t first = (uint8_t)ranges[i], span = (uint8_t)(ranges[i + 1] - first);

			found |= (lanes)(span ? bytes - first <= span : bytes == first);
		}
		places |= (uint64_t)lanes_places(found) << at;
	}
	return places;
}

/* Takes as many lines as take_line() would, up to `most`, and returns their count. */
size_t take_lines(struct slice *rest, struct slice *lines_r, size_t most);
