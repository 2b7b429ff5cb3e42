/* The entries under comparison, stored as keys alone, with their text, and if asked with ribbon filters. */
#pragma once

#include "store/bulk/build/builder.h"
#include "tools/loader/compare/compare.h"

enum storage { STORED_KEYS, STORED_TEXTS, STORED_RIBBON, STORAGES };

struct stored {
	char path[PATH_MAX];
	struct builder *builder;
	uint64_t build_time; /* without reading and digesting, which every method shares */
};

struct dataset {
	struct stored stored[STORAGES];
	size_t count;
	uint64_t entries; /* distinct; never 0 */
};

int dataset_build(const char *folder, const struct compare_options *options, struct dataset *dataset_r,
		  struct error *err);
