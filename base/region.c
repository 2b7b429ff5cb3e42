#include "base/region.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"

#define MAPPED_FROM (128 * KIB)
#define CACHE_LINE 64
#define PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

/* Only aligned memory gets huge pages, so this maps too much and trims both ends. */
static void *map_aligned(size_t size, bool dense)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), kept = (size + page - 1) / page * page;
	uint8_t *start = mmap(NULL, kept + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return NULL;

	size_t before = -(uintptr_t)start % HUGE_PAGE;

	if (before)
		munmap(start, before);
	munmap(start + before + kept, HUGE_PAGE - before);
	madvise(start + before, kept, dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	return start + before;
}

int region_create(struct region *region, size_t size, bool dense, struct error *err)
{
	size_t alignment = size < PAGE ? CACHE_LINE : PAGE;
	void *data = NULL;

	if (size >= MAPPED_FROM && size < SIZE_MAX / 2)
		data = map_aligned(size, dense);
	else if (size < MAPPED_FROM && (data = aligned_alloc(alignment, (size / alignment + 1) * alignment)))
		memset(data, 0, size);
	*region = (struct region){ data, data ? size : 0 };
	return data ? 0 : error_no_memory(err);
}

int region_reserve(struct region *region, size_t size, struct error *err)
{
	if (size <= region->size)
		return 0;
	region_free(region);
	return region_create(region, size + size / 64, true, err);
}

void region_free(struct region *region)
{
	if (region->size < MAPPED_FROM)
		free(region->data);
	else
		munmap(region->data, region->size);
	*region = (struct region){ 0 };
}
