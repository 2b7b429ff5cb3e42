/* Keeps the records that have a token in a filter. */
#pragma once

#include "tools/filter/filter.h"
#include "tools/filter/key_set.h"
#include "tools/input/field.h"

/* Start with zeros and set the first group of fields. The second adds up over every input. */
struct apply {
	enum token_kind tokens;
	const struct filter *filter;
	const struct key_set *exact; /* asked if there is no filter */
	const char *field_name; /* NULL for the whole record */
	enum field_format format;
	bool invert;
	int output; /* a descriptor, or -1 only to count */
	const char *encoding; /* NULL: from the content */

	uint64_t records, kept, with_field, malformed;
	struct error first_malformed;
	struct buf last_header;
	bool line_open; /* the last record written had no newline */
};

/* Reads what was opened from its beginning. */
int apply_run(struct apply *apply, struct records *records, struct error *err);
/* After the last input: fails if there were records and none had the field. */
int apply_check_field(const struct apply *apply, struct error *err);
void apply_free(struct apply *apply);
