#include "store/mend.h"

#include "base/coding.h"

bool mend_flipped_bit(char *bytes, size_t len, uint64_t seed)
{
	if (len < sizeof(uint64_t))
		return false;

	size_t covered = len - sizeof(uint64_t);
	uint64_t stored = load_le64(bytes + covered), actual = checksum(bytes, covered, seed);

	if (__builtin_popcountll(stored ^ actual) <= 1) {
		save_le64(bytes + covered, actual);
		return true;
	}
	for (size_t bit = 0; len <= MEND_BYTES_MAX && bit < covered * 8; bit++) {
		((uint8_t *)bytes)[bit / 8] ^= 1U << bit % 8;
		if (checksum(bytes, covered, seed) == stored)
			return true;
		((uint8_t *)bytes)[bit / 8] ^= 1U << bit % 8;
	}
	return false;
}
