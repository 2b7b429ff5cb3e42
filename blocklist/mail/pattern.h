/* Globs and regular expressions as entries, and the table in which a list keeps them. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/entry.h"

/* For one list. */
#define PATTERNS_MAX 50000
#define PATTERNS_BYTES_MAX (8 << 20)

/* The characters are stored. */
enum pattern_op {
	PATTERN_MATCH = '=',
	PATTERN_MISMATCH = '!',
	PATTERN_IF = 'i',
	PATTERN_UNLESS = 'u',
	PATTERN_ENDIF = 'e',
};

/* Only the rule may hold a tab, and nothing a newline. */
struct pattern_line {
	enum pattern_op op;
	struct slice shown; /* as it was typed */
	struct slice regex; /* for PCRE2, which is told to ignore case */
	struct slice rule; /* empty for the list's own action */
};

void pattern_line_append(struct buf *table, const struct pattern_line *line);
/* Takes the next line off the table. False at its end. */
bool pattern_line_take(struct slice *table, struct pattern_line *line_r);

/* Appends the expression that matches as a glob or a /regex/flags entry does. */
void pattern_to_regex(struct slice entry, struct buf *regex);
/* Fails with EINVAL, in PCRE2's words, unless it compiles. */
int pattern_check(struct slice regex, struct error *err);

/* For the table in entry.c. */
const char *pattern_spell_regex(struct slice text, struct entry *entry_r);
const char *pattern_spell_glob(struct slice text, struct entry *entry_r);
