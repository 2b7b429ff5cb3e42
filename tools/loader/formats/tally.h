/* The values of one column, counted over the whole input, and whether they leave a doubt about whom to list. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "tools/loader/content/vocabulary.h"

#define TALLY_VALUES 12
#define TALLY_VALUE_MAX 47

struct tally_value {
	char text[TALLY_VALUE_MAX];
	uint8_t len;
	enum vote vote;
	enum list_sense names;
	bool no_sender, meets; /* these two are the caller's */
	uint64_t rows;
};

/* Start with zeros and set the sense. */
struct tally {
	enum column_sense sense;
	struct tally_value values[TALLY_VALUES];
	size_t value_count;
	uint64_t other_rows; /* whose values found no room */
	uint64_t votes[VOTES], first_line[VOTES];
};

/* The value's place, which is `spare` if it has none of its own. `*is_new_r` says that it was only now filled in. */
struct tally_value *tally_find(struct tally *tally, struct slice value, struct tally_value *spare, bool *is_new_r);

/* `voters` rows had a say in this column. Those that cast no vote count as empty. */
bool tally_leaves_doubt(const struct tally *tally, uint64_t voters, bool allows);
/* Shows the values, and the --where that settles it. Returns the line of the first doubtful row, or 0. */
uint64_t tally_explain(const struct tally *tally, uint64_t rows, const char *noun, const char *name, bool allows,
		       struct error *err);
/* Appends the first values that were found, whether or not they were counted. */
void tally_hint(const struct tally *tally, const char *name, struct error *err);
