/* How much mail each entry has matched. A thread does the counting, so that mail never waits for it. */
#pragma once

#include "base/env.h"
#include "store/store.h"

/* Safe from many threads. */
struct hits;

int hits_start(struct store *store, struct env *env, struct hits **hits_r, struct error *err);
/* Writes what is waiting first. */
void hits_stop(struct hits **hits);

/* With NULL it counts nothing. A snapshot shows the hit within a second. */
void hits_count(struct hits *hits, const char *list, struct slice scope, struct slice entry);

struct hit_count {
	uint64_t count, last; /* zeros if it has had none */
};

int hits_get(struct snapshot *snapshot, const char *list, struct slice scope, struct slice entry,
	     struct hit_count *count_r, struct error *err);
/* Adds the deletion of an entry's count to the batch. */
void hits_delete(struct batch *batch, const char *list, struct slice scope, struct slice entry);

/* Returns once a snapshot would show every hit so far. With NULL it does nothing. */
void hits_drain(struct hits *hits);

/* What an entry's count is kept under, in hex. It is the same on every host. */
struct hit_name {
	char text[33];
};

struct hit_name hits_name(struct slice scope, struct slice entry);
/* `name` is that as bytes. Returns 1 to go on, 0 to stop, -1 on error. */
typedef int hit_count_visitor(void *context, struct slice name, struct hit_count count, struct error *err);
int hits_each(struct store *store, const char *list, struct slice from, hit_count_visitor *visit, void *context,
	      struct error *err);
