/* Chooses, from their names and a sample of their values, which column of a table or key of JSON holds the entries. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "blocklist/mail/classify.h"

#define COLUMN_NAME_MAX 255
#define NO_COLUMN SIZE_MAX

struct column {
	char name[COLUMN_NAME_MAX + 1]; /* its number, if it has no header */
	size_t filled, shaped[SHAPES + 1]; /* the last for networks */
	size_t masks, ends, prefixes; /* the last two complete a network with the address in the cell to the left */
	size_t whole, locals; /* the addresses that have both halves; the values that could be the first half */
	size_t small_words; /* those of `locals` that have no capital, and are no word that describes a row */
	bool names_opposite; /* the caller's: it is named as the opposite kind of list */
	uint64_t domains_sum; /* equal for a column of addresses and one that only repeats their domains */
	uint64_t labels_sum; /* equal for a column of domains and one that only repeats their first labels */
};

/* `left` is the cell before it in its row, if there is one. `roles` are those that the list checks. */
void column_count_value(struct column *column, struct slice value, struct slice left, unsigned roles);

/* What most of its values are. */
enum shape column_shape(const struct column *column);

/* Returns 1, 0 if none holds entries, or -1 with an error that names those in doubt. `noun` is "column" or "key". */
int columns_choose(const struct column *columns, size_t count, const char *noun, unsigned roles, size_t *chosen_r,
		   struct error *err);
/* The name of the one that has the end of the range, the mask or the prefix for the addresses of `start`, or NULL. */
const char *columns_find_range_end(const struct column *columns, size_t count, const struct column *start);

/* The end of the error for a file in which none holds entries. */
const char *holds_no_entries(unsigned roles);
/* Appends "; the NOUNs are a, b, c" to the error. */
void columns_hint(const struct column *columns, size_t count, const char *noun, struct error *err);

/* Whether it is a usual header for entries, such as "E-Mail" or "domain". */
bool names_entries(struct slice header);
/* The same for what only those roles take: "IP address", "start_ip", "helo", "login". */
bool names_role(struct slice header, unsigned roles);
/* "value", "indicator" */
bool names_any_indicator(struct slice header);
