/* Runs made from a list of what was added, and that list as the model of what they must say. */
#pragma once

#include "store/bulk/build/builder.h"

struct addition {
	struct key128 key;
	enum key_state state;
};

struct key128 random_key(uint64_t *seed);
/* So many random keys, all listed, for the caller to free. */
struct addition *random_additions(uint64_t seed, size_t count);

/* Where text is kept, each key gets one that follows from it. Lanes take turns. */
int build_additions(struct env *env, const char *path, const struct builder_options *options,
		    const struct addition *additions, size_t count, struct builder_result *result_r, struct error *err);
/* A version of that one run, with no cache. */
int open_as_bulk(const char *path, struct read_counters *counters, struct bulk **bulk_r, struct error *err);

/* Sorts them and keeps each key's greatest state. Returns how many are left. */
size_t settle_additions(struct addition *additions, size_t count, uint64_t *conflicts_r);
/* Asserts that a cursor and lookups, cold and then warm, give just these settled keys. */
void assert_bulk_holds(struct bulk *bulk, const struct addition *settled, size_t count, bool with_text);
