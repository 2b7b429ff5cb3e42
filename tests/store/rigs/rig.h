/*
 * A store on a simulated machine, beside its model: what the rigs share. A wrong answer ends the program, with the
 * seed. RIG_SEED in the environment sets the first seed, and RIG_SECONDS makes each test take new ones for that long.
 */
#pragma once

#include "tests/store/rigs/model.h"
#include "tests/store/rigs/sim.h"
#include "tests/support/unit.h"

#define RIG_DIR "/var/state"

struct rig {
	uint64_t seed, random;
	char scene[200]; /* what is being tried, for the message */
	struct sim *sim;
	const char *dir;
	struct store *store; /* NULL while it is closed */
	struct model model;
	const char *excuse; /* NULL if no call may fail; else what an error must mention */
	uint64_t errors; /* that were excused */
	struct error err;
};

/* Runs so many rounds, or more in a soak, and prints the sum of what they return: a count of `what`. */
void rig_repeat(uint64_t (*round)(uint64_t seed), unsigned rounds, const char *what);
/* Whether this is a soak, in which a rig tries every case rather than a sample. */
bool rig_is_soaking(void);

/* The store starts closed, in both. A clone is on a clone of the machine. */
struct rig *rig_create(uint64_t seed);
struct rig *rig_clone(struct rig *rig);
void rig_destroy(struct rig **rig);

_Noreturn void rig_fail(const struct rig *rig, const char *format, ...) PRINTF_LIKE(2, 3);
void rig_describe(struct rig *rig, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whether a call that was given `&rig->err` succeeded. A failure needs the excuse. */
bool rig_ok(struct rig *rig, int result);
uint64_t rig_random(struct rig *rig, uint64_t limit);

struct store_options rig_options(enum store_mode mode);
/* Closes the store if it is open, opens it, and settles. */
bool rig_open(struct rig *rig, enum store_mode mode);

/* check.c */

/* Learns from the store, with the fault held off, how all that was in doubt came out. The promises must hold. */
void rig_settle(struct rig *rig);
/* Each compares the store with the model. */
void rig_check_family(struct rig *rig, struct snapshot *snapshot, unsigned family);
void rig_check_some_reads(struct rig *rig);
void rig_check_feeds(struct rig *rig);
void rig_check_all(struct rig *rig);
/* Opens the store, checks all, and verifies it. */
void rig_check_reopened(struct rig *rig, enum store_mode mode);
/* The same for the store in another folder, as a reader that knew only those promises when it began. */
void rig_check_copy(struct rig *rig, const char *dir, struct promises promised);
/* What store_verify() returns. Each report needs the excuse. */
int rig_verify(struct rig *rig);

/* workload.c and feeds.c: each acts on the store and the model alike, and says whether the store did it. */

bool rig_write(struct rig *rig, const struct model_change *changes, size_t count, bool sync);
bool rig_write_any(struct rig *rig, bool sync);
bool rig_flush(struct rig *rig);
bool rig_compact(struct rig *rig, unsigned family);

enum feed_step { FEED_LOAD, FEED_APPEND, FEED_MERGE, FEED_ROLLBACK, FEED_FREE_PREVIOUS, FEED_ANNOTATE, FEED_DROP };

/* A step that the feed's state does not allow becomes a load. */
bool rig_change_feed(struct rig *rig, unsigned feed, enum feed_step step);
/* So many random steps of every kind, opening the store for writing whenever it is closed. */
void rig_work(struct rig *rig, unsigned steps);
