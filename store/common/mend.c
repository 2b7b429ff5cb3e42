#include "store/common/mend.h"

#include "base/coding.h"
#include "store/common/damage.h"

#define PAGE_BYTES 4096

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

int mend_read_file(struct env *env, const char *path, struct buf *content, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	uint64_t size;

	if (file_open(env, path, OPEN_READ, &file, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	if (file_size(file, &size, err) < 0)
		return -1;

	char *bytes = buf_reserve(content, size);

	if (!bytes)
		return error_no_memory(err);
	content->len += size;
	if (file_read(file, bytes, size, 0, err) == 0)
		return 0;
	for (uint64_t at = 0; at < size; at += PAGE_BYTES) {
		size_t len = size - at < PAGE_BYTES ? size - at : PAGE_BYTES;

		if (file_read(file, bytes + at, len, at, err) == 0)
			continue;
		if (!error_blames_file(err))
			return -1;
		memset(bytes + at, 0, len);
	}
	return 0;
}
