/* The entries under comparison, stored twice: as keys alone, and with their text. */
#pragma once

#include "store/bulk/builder.h"
#include "tools/loader/compare/compare.h"

struct stored {
	char path[PATH_MAX];
	struct builder *builder;
	uint64_t build_time; /* without reading and digesting, which every method shares */
};

struct dataset {
	struct stored keys, texts;
	uint64_t entries; /* distinct; never 0 */
};

int dataset_build(const char *folder, const struct compare_options *options, struct dataset *dataset_r,
		  struct error *err);
