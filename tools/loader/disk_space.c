#include "tools/loader/disk_space.h"

#include <math.h>

#include "base/units.h"

#define KEY_BYTES 16
/* The classic 1.44, and a little for blocking. */
#define FILTER_BITS_A_HALVING 1.55
/* For the manifest, the files' last blocks, and the chunks that are being spilled meanwhile. */
#define SPARE_BYTES (512 * KIB)

uint64_t space_needed(uint64_t keys, uint64_t text_bytes, double rate)
{
	uint64_t text_lengths = text_bytes ? 2 * keys : 0;
	double filter_bytes = -log2(rate) * FILTER_BITS_A_HALVING / 8;

	return (uint64_t)((double)keys * (KEY_BYTES + filter_bytes)) + text_bytes + text_lengths;
}

enum space_answer space_ask(const struct disk_space *space, uint64_t needed, uint64_t foreseen)
{
	if ((needed > foreseen ? needed : foreseen) + SPARE_BYTES > space->free + space->previous)
		return SPACE_LACKING;
	return needed + SPARE_BYTES > space->free ? SPACE_WITH_PREVIOUS : SPACE_ENOUGH;
}
