/* The start of a feed, from which its format and layout are recognised. */
#pragma once

#include <stdint.h>

#include "base/slice.h"
#include "tools/input/csv.h"

/* What may stand alone above a list of HELO names or logins, and be none of them. */
#define NAME_HEADERS "helo hostname hostnames login logins username usernames"

/* Start with { text }. */
struct sample_cursor {
	struct slice rest;
	uint64_t number;
	struct slice raw, line; /* the second is trimmed */
};

/* Whether the trimmed line is blank, a rule of dashes or a row of separators. `.*` and `???` are not. */
bool is_layout(struct slice line);

/* Moves to the next line that is not a comment or layout. */
bool sample_next(struct sample_cursor *cursor);

/* Whether nothing in the line could have been meant as an entry, a domain in the middle of a sentence apart. */
bool reads_as_title(struct slice line);

/* The number of the first line that `is_content` accepts or that is no title; 1 if too many titles stand above it. */
uint64_t sample_skip_titles(struct slice sample, bool (*is_content)(struct slice line));

/* Other than a web page. */
bool sample_is_xml(struct slice sample);
bool sample_is_web_page(struct slice sample);
bool sample_is_binary(struct slice sample);
