/* The plain twin of a pattern set: every line of the table is put to PCRE2 in turn. */
#pragma once

#include "blocklist/mail/pattern_set.h"

/*
 * Returns how many lines match if the set gives the same ones in the same order, and -1 if it does not. The comparison
 * ends where a line runs past a limit. Every line must compile.
 */
int plain_patterns_compare(struct slice table, const struct pattern_set *set, struct slice subject);
