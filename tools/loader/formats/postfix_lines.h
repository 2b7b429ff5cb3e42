/* The logical lines of Postfix's tables: a line that starts with white space goes on from the one before. */
#pragma once

#include "tools/loader/formats/format.h"

/* { 0 } is empty. */
struct logical_line {
	struct buf text;
	uint64_t number;
};

/* It gets a line that is not empty, without white space at its end, and a sink that has that line's number. */
typedef int logical_taker(struct parse *parse, struct slice line, struct sink *sink);

/* Takes a physical line, and hands over the logical one that it ends. */
int logical_line_add(struct logical_line *logical, struct parse *parse, struct slice raw, logical_taker *take);
/* The same where the caller has decided that the line goes on, or starts anew. */
int logical_line_extend(struct logical_line *logical, struct parse *parse, struct slice text);
int logical_line_end(struct logical_line *logical, struct parse *parse, logical_taker *take);

/* Takes `if` or `endif`, in any case, and the white space after it off the front of a line. */
bool take_keyword(struct slice *line, const char *keyword);
/* Takes any ! and white space off the front of a pattern. False if they turn it round. */
bool take_negations(struct slice *pattern);
