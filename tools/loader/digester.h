/* One thread's share of gather(): turns chunks into batches of keys. */
#pragma once

#include "tools/loader/gather.h"

struct digest_sighting {
	const char *name; /* of the input; NULL if none was seen */
	size_t input;
	uint64_t line;
	enum digest_kind kind;
};

struct digester_counts {
	unsigned kinds;
	bool has_suffix, skipped_pattern, skipped_network;
	struct feed_traits traits;
	uint64_t used, exceptions, text_bytes, inert, mended;
	struct key128 content;
	struct digest_sighting usual, other; /* the first of the options' kind, and of any other */
	struct skips skips;
};

struct digester;

/* Borrows the options and the sink. */
int digester_create(unsigned number, const struct gather_options *options, const struct gather_sink *sink,
		    struct digester **digester_r, struct error *err);
void digester_destroy(struct digester **digester);

/* Hands all the chunk's entries to the sink. A digest of another kind is an error, and is noted in the counts. */
int digester_take(struct digester *digester, const struct source_chunk *chunk, const char *name, struct error *err);
const struct digester_counts *digester_counts(const struct digester *digester);
