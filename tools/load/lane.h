/* One thread's share of gather(): turns chunks into batches of keys. */
#pragma once

#include "tools/load/gather.h"

struct digest_sighting {
	const char *name; /* of the input; NULL if none was seen */
	size_t input;
	uint64_t line;
	enum digest_kind kind;
};

struct lane_tally {
	unsigned kinds;
	uint64_t used, exceptions, text_bytes;
	struct key128 content;
	struct digest_sighting usual, other; /* the first of the options' kind, and of any other */
	struct skips skips;
};

struct lane;

/* Borrows the options and the sink. */
int lane_create(unsigned number, const struct gather_options *options, const struct gather_sink *sink,
		struct lane **lane_r, struct error *err);
void lane_destroy(struct lane **lane);

/* Hands all the chunk's entries to the sink. A digest of another kind is an error, and is noted in the tally. */
int lane_take(struct lane *lane, const struct source_chunk *chunk, const char *name, struct error *err);
const struct lane_tally *lane_tally(const struct lane *lane);
