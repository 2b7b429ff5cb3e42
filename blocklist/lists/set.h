/* The backends that hold every entry in force in memory. */
#pragma once

#include "store/bulk/bulk.h"

/* How many entries a set is asked for at once. */
#define SET_BATCH 256
/* A set is one piece of zeroed memory: so many bytes for its struct, and then what `memory` asks for. */
#define SET_HEAD 64

struct set_type {
	bool by_text; /* its runs keep the entries' text, and `get` is given no keys */
	uint64_t (*memory)(const struct run_stats *stats);
	int (*fill)(void *set, struct bulk *bulk, const atomic_bool *stop, struct error *err);
	void (*get)(const void *set, const struct slice *texts, const struct key128 *keys, size_t count,
		    enum mark *marks_r);
};

extern const struct set_type digest_set_type, text_set_type;
