/* A simulated machine behind the env seam: a disk whose power can be cut, calls that can fail, a clock that is set. */
#pragma once

#include "base/env.h"
#include "tests/store/rigs/disk.h"

enum call {
	CALL_OPEN = 1 << 0,
	CALL_CREATE = 1 << 1, /* a file or a folder */
	CALL_READ = 1 << 2, /* also measuring a file, listing a folder and locking */
	CALL_WRITE = 1 << 3, /* also truncating */
	CALL_SYNC = 1 << 4,
	CALL_SYNC_DIR = 1 << 5,
	CALL_RENAME = 1 << 6,
	CALL_REMOVE = 1 << 7,
	CALL_ALLOCATE = 1 << 8, /* see allocation.h */
	CALLS_THAT_CHANGE = CALL_CREATE | CALL_WRITE | CALL_SYNC | CALL_SYNC_DIR | CALL_RENAME | CALL_REMOVE,
	CALLS_ON_FILES = CALLS_THAT_CHANGE | CALL_OPEN | CALL_READ,
};

/* { 0 } is no fault. A write that fails may have written a part. */
struct fault {
	unsigned calls;
	int code;
	uint64_t after; /* so many such calls succeed first */
	bool lasting; /* all the later ones fail too */
};

struct sim;

struct sim *sim_create(uint64_t seed);
/* The machine as it would be if its programs were killed now: nothing is open, and nothing more is synced. */
struct sim *sim_clone(struct sim *sim);
/* No file may still be open. */
void sim_destroy(struct sim **sim);
struct env *sim_env(struct sim *sim);

/* No file may be open: cut a clone's power to stop a store in mid-call. */
void sim_cut_power(struct sim *sim, enum cut cut);

/* Gives the fault that it replaces, as far as that has counted down. */
struct fault sim_set_fault(struct sim *sim, struct fault fault);
/* Counts a call against the fault. Gives the negative errno value with which it must fail, or 0. */
int sim_try_call(struct sim *sim, enum call call);
uint64_t sim_failed_calls(struct sim *sim);

/* Runs `before` ahead of each such call on files, but for the calls that it makes itself. For one thread at a time. */
void sim_watch(struct sim *sim, unsigned calls, void (*before)(void *context), void *context);

/* The wall clock stands still until it is moved. A step forward also moves the monotonic clock, which runs. */
void sim_move_clock(struct sim *sim, int64_t step);

/* Appends the path of each file in or below the folder, with a NUL after it. */
void sim_list_files(struct sim *sim, const char *folder, struct buf *paths);
