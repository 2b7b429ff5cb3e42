/* Cells and files for the tests of the store's tree. */
#pragma once

#include "store/lsm/cells/cursor.h"
#include "tests/support/unit.h"

#define SAMPLE_VERSIONS 3

struct sample {
	struct stored_cell cell;
	char key[32], value[32];
};

/* The cells come in a cursor's order, SAMPLE_VERSIONS to a key. Keys are "key" and even numbers, of six digits. */
void sample_make(size_t index, struct sample *sample_r);
/* Asserts that the cursor gives just the first `count` samples, from the start and from keys present and absent. */
void assert_gives_samples(struct cell_cursor *cursor, size_t count);

/* Replaces the file. */
void put_file(struct env *env, const char *path, struct slice content);
