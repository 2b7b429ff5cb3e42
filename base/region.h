/* Zeroed memory that, if it is large, goes back to the system when freed. { 0 } is an empty region. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct region {
	void *data;
	size_t size;
};

/* `dense` says that nearly all of it will be touched, so that huge pages waste nothing. */
int region_create(struct region *region, size_t size, bool dense, struct error *err);
/* For a dense region that serves many tasks of much the same size. What it held may or may not be kept. */
int region_reserve(struct region *region, size_t size, struct error *err);
void region_free(struct region *region);
