/*
 * What a store should hold, as plain values that can be copied: a log of batches, and each feed's states in turn.
 * Every batch also writes a receipt, so that the store itself can say which batches outlived a crash or a failure;
 * all else that it holds must then follow from just those.
 */
#pragma once

#include "base/units.h"
#include "store/store.h"

enum { PLAIN, VERSIONED, EXPIRING, QUIET, RECEIPTS, MODEL_FAMILIES };

enum {
	MODEL_KEYS = 40,
	MODEL_KEY_PREFIX = 2,
	MODEL_VERSIONS = 3,
	MODEL_BATCHES = 512,
	MODEL_CHANGES = 5, /* in a batch */
	MODEL_FEEDS = 2,
	MODEL_FEED_KEYS = 160,
	MODEL_STATES = 80, /* of a feed */
	MODEL_RUNS = 4, /* in a version */
};

extern const struct family_options model_families[MODEL_FAMILIES];
extern const char *const model_feed_names[MODEL_FEEDS];

struct model_change {
	uint8_t family, key;
	bool deletes;
};

struct model_batch {
	uint64_t time;
	struct model_change changes[MODEL_CHANGES];
	uint8_t change_count;
	bool failed; /* so it may come or go until the end */
	bool present;
};

struct model_version {
	uint8_t runs[MODEL_RUNS], run_count; /* oldest first */
};

/* Its note in the store is its own index, as one byte. */
struct model_state {
	bool exists;
	struct model_version current, previous[PREVIOUS_VERSIONS_MAX]; /* newest first */
	size_t previous_count;
};

struct model_feed {
	struct model_state states[MODEL_STATES];
	uint8_t key_states[MODEL_STATES][MODEL_FEED_KEYS]; /* of the run that each state brought */
	size_t newest, current;
};

/* What the store has acknowledged, and so may never go back on. */
struct promises {
	size_t batches;
	size_t states[MODEL_FEEDS];
	uint64_t trimmed;
};

struct model {
	struct model_batch batches[MODEL_BATCHES];
	size_t batch_count;
	struct model_feed feeds[MODEL_FEEDS];
	uint64_t trimmed; /* the latest time to which EXPIRING may have been trimmed */
	struct promises promised;
};

struct model_text {
	char data[800];
	size_t len;
};

#define TEXT_SLICE(text) slice_make((text).data, (text).len)

/* Keys sort as their numbers do, and some are prefixes of others. */
struct model_text model_key(unsigned key);
struct model_text model_value(size_t batch, unsigned change);
struct model_text model_receipt(size_t batch);
struct key128 model_feed_key(unsigned key);

struct model_cell {
	uint16_t batch;
	uint8_t change;
};

/* Newest first, expired or not. */
struct model_row {
	struct model_cell cells[MODEL_VERSIONS];
	unsigned count;
};

/* The family after the batches that are present and no later than `until`. */
void model_replay(const struct model *model, unsigned family, uint64_t until, struct model_row rows_r[MODEL_KEYS]);
/* The newest state among the version's runs from `first_run` on. It may be KEY_DELETED. */
enum key_state model_state(const struct model_feed *feed, const struct model_version *version, size_t first_run,
			   unsigned key);
