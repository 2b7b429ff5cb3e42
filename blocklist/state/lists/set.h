/* What the `md5` and `exact` backends keep in memory: a set for each run, which the feed's versions share. */
#pragma once

#include "store/bulk/bulk.h"

/* How many entries a set is asked for at once. */
#define SET_BATCH 256
/* A set's memory is one zeroed piece: so many bytes for its type's struct, and then what `memory` asks for. */
#define SET_HEAD 64

struct set_type {
	bool by_text; /* its runs keep the entries' text, and `get` is given no keys */
	uint64_t (*memory)(const struct run_stats *stats);
	int (*start)(void *memory, const struct run_stats *stats, struct error *err);
	bulk_visitor *add; /* is given the run's items in order, also the deleted ones; a text is the entry alone */
	void (*finish)(void *memory);
	/* Replaces each KEY_ABSENT among `states` with what the run says of that entry. */
	void (*get)(const void *memory, const struct slice *texts, const struct key128 *keys, size_t count,
		    enum key_state *states);
};

extern const struct set_type digest_set_type, text_set_type;

struct set;

/* Holds the run, and reads nothing. */
int set_create(const struct set_type *type, struct run *run, struct set **set_r, struct error *err);
struct set *set_hold(struct set *set);
void set_release(struct set **held);

/* From one thread at a time, beside lookups. Once `*stop` is set it returns 0, and the next call goes on from there. */
int set_fill(struct set *set, const atomic_bool *stop, struct error *err);
bool set_is_filled(const struct set *set);
/* Once this is false it stays so. */
bool set_needs_keys(const struct set *set);
/* As its type's `get`. Until the set is filled, the run's tables are asked. */
int set_get(const struct set *set, const struct slice *texts, const struct key128 *keys, size_t count,
	    enum key_state *states, struct error *err);
