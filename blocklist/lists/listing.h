/* What was said of an entry by hand. It outranks the feed, and its older versions are its history. */
#pragma once

#include "store/store.h"

#define LISTING_REASON_MAX 1000
#define LISTING_NAME_MAX 255

/* The numbers are stored. */
enum listing_verb { LISTING_ADD, LISTING_REMOVE, LISTING_EXCEPT, LISTING_FORGET, LISTING_VERBS };

/* The slices belong to whatever it was decoded from. */
struct listing {
	struct slice list, entry;
	enum listing_verb verb;
	uint8_t action; /* enum action: the list's, where and when the change was made */
	uint8_t roles; /* likewise */
	uint64_t clock; /* a hybrid logical clock, in microseconds; the greater wins, then the greater host */
	uint64_t host;
	uint64_t expires; /* 0: never */
	struct slice host_name, author, reason;
};

const char *listing_verb_name(enum listing_verb verb);
/* Whether it still has a say: it is no `forget`, and has not expired. */
bool listing_in_force(const struct listing *listing, uint64_t now);

/* Returns 1 to go on, 0 to stop, -1 on error. */
typedef int listing_visitor(void *context, const struct listing *listing, struct error *err);

/* Visits the newest listing of each entry of the list, or of every list if it is NULL. */
int listings_each(struct snapshot *snapshot, const char *list, listing_visitor *visit, void *context,
		  struct error *err);
/* Visits each version of one, newest first. */
int listing_history(struct snapshot *snapshot, const char *list, struct slice entry, listing_visitor *visit,
		    void *context, struct error *err);
