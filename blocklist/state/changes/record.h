/* One change to a list, as the log of changes keeps it. See docs/formats/changes.md. */
#pragma once

#include <stdint.h>

#include "base/json.h"

/* The slices belong to whatever it was decoded from. */
struct change_record {
	uint64_t id; /* counts up on each host */
	uint64_t time, entries;
	uint64_t undoes; /* the id of the change that it reverses, or 0 */
	/* For a feed, the ids of its versions; for a pause, when it ends. 0 stands for none. */
	uint64_t before, after;
	enum change_kind { CHANGE_FINAL, CHANGE_LISTINGS, CHANGE_FEED, CHANGE_PAUSE, CHANGE_KINDS } kind; /* stored */
	bool from_fleet;
	struct slice command, list, author, host, reason;
	struct slice scope; /* that all its entries have, or that its maker says they lie within */
	struct slice entry; /* the first */
};

void change_record_encode(struct buf *out, const struct change_record *record);
int change_record_decode(struct slice bytes, struct change_record *record_r, struct error *err);

/* As `changes --json` prints it. NULL if memory runs out. */
json_t *change_record_json(const struct change_record *record);

/* An author is the caller, or "NAME (CALLER)". These ask about the caller, and about either. */
bool author_is_caller(struct slice author, struct slice caller);
bool author_is(struct slice author, struct slice name);
