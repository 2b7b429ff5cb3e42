/* The entries that each method is asked about. */
#pragma once

#include "store/bulk/bulk.h"

/* { 0 } is none. */
struct questions {
	struct buf bytes;
	struct slice *texts;
	size_t count;
};

/* Addresses that no list holds. */
int questions_absent(struct questions *questions, size_t count, struct error *err);
/* Entries from all over a version that keeps text and has some, shuffled. They repeat if it has too few. */
int questions_present(struct questions *questions, struct bulk *bulk, size_t count, struct error *err);
void questions_free(struct questions *questions);
