/* Chooses, from their names and a sample of their values, which column of a table or key of JSON holds the entries. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "blocklist/mail/classify.h"

#define COLUMN_NAME_MAX 255

struct column {
	char name[COLUMN_NAME_MAX + 1]; /* its number, if it has no header */
	size_t filled, shaped[SHAPES];
	size_t whole, locals; /* the addresses that have both halves; the values that could be the first half */
	size_t small_words; /* those of `locals` that have no capital, and are no word that describes a row */
	bool names_opposite; /* the caller's: it is named as the opposite kind of list */
	uint64_t domains_sum; /* equal for a column of addresses and one that only repeats their domains */
	uint64_t labels_sum; /* equal for a column of domains and one that only repeats their first labels */
};

void column_count_value(struct column *column, struct slice value);

/* What most of its values are. */
enum shape column_shape(const struct column *column);

/* Returns 1, 0 if none holds entries, or -1 with an error that names those in doubt. `noun` is "column" or "key". */
int columns_choose(const struct column *columns, size_t count, const char *noun, size_t *chosen_r, struct error *err);

/* Appends "; the NOUNs are a, b, c" to the error. */
void columns_hint(const struct column *columns, size_t count, const char *noun, struct error *err);

/* Whether it is a usual header for entries, such as "E-Mail" or "domain". */
bool names_entries(struct slice header);
