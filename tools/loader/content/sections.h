/*
 * The headings that part a list: `[whitelist]`, YAML's `whitelist:`, `whitelist = ...`, or the name alone on a line.
 * What stands under the name of the opposite kind of list is excepted.
 */
#pragma once

#include "tools/loader/content/sink.h"

enum heading_kind { HEADING_NONE, HEADING_BRACKETED, HEADING_BARE, HEADING_KEY };

/* { 0 } is the start of a file. */
struct sections {
	enum heading_kind opposite; /* of the heading that began the opposite list, while that lasts */
	size_t indent;
};

/* Takes every line in turn, and keeps `sink->excepts` up. Returns true for one that is only a heading. */
bool sections_follow(struct sections *sections, struct slice raw, struct sink *sink);
/* The same for the lines of the sample that stand above `first_line`. */
void sections_follow_titles(struct sections *sections, struct slice sample, uint64_t first_line, struct sink *sink);

/* Whether the trimmed line is only a heading. */
bool is_heading(struct slice line);
/* For a trimmed line such as `blacklist: [a, b]`, the entries; otherwise it is empty. */
struct slice inline_list(struct slice line);

/*
 * Whether one of these lines starts the opposite list. It is quick, and may pass over a name alone in lower case,
 * which starts_opposite_list() does not.
 */
bool sections_may_turn(struct slice lines, bool allows);
bool starts_opposite_list(struct slice line, bool allows);
