/* The listings that triggers make, and those that they must leave alone. */
#pragma once

#include "blocklist/service/core/request.h"

struct trigger_author {
	char text[sizeof("trigger ") + LIST_NAME_MAX];
};

struct trigger_author trigger_author(const struct trigger_config *trigger);

enum standing { STANDING_OPEN, STANDING_LISTED, STANDING_SAID_BY_PERSON };

/*
 * Whether the trigger may list the entry. If it may, `round_r` is a number that changes whenever its count should start
 * again. Returns an enum standing, or -1 on error.
 */
int trigger_standing(const struct view *view, const struct trigger_config *trigger, struct slice entry,
		     uint64_t *round_r, struct error *err);

/* What is left of a trigger's `limit`. { 0 } is ready for use. */
struct allowance {
	uint64_t left; /* or fewer than are left */
	_Atomic uint64_t stopped_until; /* on the monotonic clock */
	_Atomic uint64_t listed, withheld;
};

/* A key that has reached its count. */
struct due_listing {
	const struct trigger_config *trigger;
	struct allowance *allowance;
	char entry[ENTRY_MAX + 1], reason[200];
	bool made;
};

/* Makes each a change of its own, as far as the limits allow. They share a sync, and are overwritten. */
int trigger_make_listings(struct service *service, struct due_listing *due, size_t count, struct error *err);
