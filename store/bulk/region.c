#include "store/bulk/region.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/units.h"

#define MAPPED_FROM (128 * KIB)
#define CACHE_LINE 64

int region_create(struct region *region, size_t size, bool dense, struct error *err)
{
	void *data;

	if (size < MAPPED_FROM) {
		data = aligned_alloc(CACHE_LINE, (size / CACHE_LINE + 1) * CACHE_LINE);
		if (!data)
			return error_no_memory(err);
		memset(data, 0, size);
	} else {
		data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (data == MAP_FAILED)
			return error_no_memory(err);
		madvise(data, size, dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	}
	*region = (struct region){ data, size };
	return 0;
}

void region_free(struct region *region)
{
	if (region->size < MAPPED_FROM)
		free(region->data);
	else
		munmap(region->data, region->size);
	*region = (struct region){ 0 };
}
