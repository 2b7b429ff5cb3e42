/* A filter's memory, and what treats it as a whole. */
#include "store/bloom/bloom.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/units.h"

#define HUGE_PAGE (2 * MIB)
#define PAGE_BYTES (BLOOM_PAGE_LINES * BLOOM_LINE_BYTES)

/* Only aligned memory gets huge pages, so this maps too much and trims both ends. */
static uint8_t *map_aligned(size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), kept = (size + page - 1) / page * page;
	uint8_t *start = mmap(NULL, kept + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return NULL;

	size_t before = -(uintptr_t)start % HUGE_PAGE;

	if (before)
		munmap(start, before);
	munmap(start + before + kept, HUGE_PAGE - before);
	madvise(start + before, kept, MADV_HUGEPAGE);
	return start + before;
}

static uint8_t *allocate_aligned(size_t size)
{
	void *bits;

	if (posix_memalign(&bits, size < PAGE_BYTES ? BLOOM_LINE_BYTES : PAGE_BYTES, size))
		return NULL;
	return memset(bits, 0, size);
}

int bloom_init(struct bloom *bloom, struct bloom_shape shape, struct error *err)
{
	uint64_t size = bloom_size(shape);

	*bloom = (struct bloom){ .shape = shape, .avx2 = cpu_has_avx2() };
	if (size < SIZE_MAX / 2)
		bloom->bits = size < HUGE_PAGE ? allocate_aligned(size) : map_aligned(size);
	if (!bloom->bits)
		return error_code(err, ENOMEM, "out of memory for a filter of %s", format_size(size).text);
	return 0;
}

void bloom_free(struct bloom *bloom)
{
	if (bloom->bits && bloom_size(bloom->shape) >= HUGE_PAGE)
		munmap(bloom->bits, bloom_size(bloom->shape));
	else
		free(bloom->bits);
	bloom->bits = NULL;
}

void bloom_merge(struct bloom *bloom, const struct bloom *other)
{
	uint64_t size = bloom_size(bloom->shape);

	for (uint64_t at = 0; at < size; at += 8)
		save_le64(bloom->bits + at, load_le64(bloom->bits + at) | load_le64(other->bits + at));
}

double bloom_fill(const struct bloom *bloom)
{
	uint64_t size = bloom_size(bloom->shape), set = 0;

	for (uint64_t at = 0; at < size; at += 8)
		set += (uint64_t)__builtin_popcountll(load_le64(bloom->bits + at));
	return (double)set / ((double)size * 8);
}
