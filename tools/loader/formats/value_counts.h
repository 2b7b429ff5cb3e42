/* The values of one column, counted over the whole input, and whether they leave a doubt about whom to list. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "tools/loader/content/vocabulary.h"

#define COUNTED_VALUES 12
#define COUNTED_VALUE_MAX 47

struct counted_value {
	char text[COUNTED_VALUE_MAX];
	uint8_t len;
	enum vote vote;
	enum list_sense names;
	bool no_sender, meets; /* these two are the caller's */
	uint64_t rows;
};

/* Start with zeros and set the sense. */
struct value_counts {
	enum column_sense sense;
	struct counted_value values[COUNTED_VALUES];
	size_t value_count;
	uint64_t other_rows; /* whose values found no room */
	uint64_t votes[VOTES], first_line[VOTES];
};

/* The value's place, which is `spare` if it has none of its own. `*is_new_r` says that it was only now filled in. */
struct counted_value *value_counts_find(struct value_counts *counts, struct slice value, struct counted_value *spare,
					bool *is_new_r);

/* `voters` rows had a say in this column. Those that cast no vote count as empty. */
bool value_counts_leave_doubt(const struct value_counts *counts, uint64_t voters, bool allows);
/* Shows the values, and the --where that settles it. Returns the line of the first doubtful row, or 0. */
uint64_t value_counts_explain(const struct value_counts *counts, uint64_t rows, const char *noun, const char *name,
			      bool allows, struct error *err);
/* Appends the first values that were found, whether or not they were counted. */
void value_counts_hint(const struct value_counts *counts, const char *name, struct error *err);
