/* A store on the simulated machine, for tests that go through store.h. */
#pragma once

#include "store/store.h"
#include "tests/store/lsm/samples.h"
#include "tests/store/rigs/sim.h"

#define BED_DIR "/state"

struct bed {
	struct sim *sim;
	struct env *env;
	struct family_options families[2]; /* "first" and "second", with small blocks and MemStores */
	struct store_options options; /* a writer with no threads */
	struct store *store;
};

/* `*state` is a bed whose store is not yet open. */
int bed_setup(void **state);
int bed_teardown(void **state);
#define bed_test(function) cmocka_unit_test_setup_teardown(function, bed_setup, bed_teardown)

/* Closes the store if it is open, and opens it with the options as they now are. */
void bed_open(struct bed *bed);
struct store *bed_open_reader(struct bed *bed, const char *dir);

/* Synced. A NULL value deletes the key. */
void bed_put(struct bed *bed, unsigned family, const char *key, const char *value);
/* Numbered values under scattered keys, a millisecond apart and not synced. */
void bed_fill(struct bed *bed, unsigned family, size_t first, size_t count);
/* NULL for an absent key. */
void assert_holds(struct store *store, unsigned family, const char *key, const char *value);
size_t count_cells(struct store *store, unsigned family, const struct scan_range *range);
size_t count_keys(struct store *store, unsigned family);
struct family_stats bed_stats(struct bed *bed, unsigned family);

/* How many files have that in their path. The path of the last goes to `path_r`, if it is given. */
size_t bed_count_files(struct bed *bed, const char *part, char path_r[PATH_MAX]);
bool bed_files_hold(struct bed *bed, const char *bytes);
