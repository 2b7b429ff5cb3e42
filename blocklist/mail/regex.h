/* PCRE2, with this product's options and limits. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/error.h"
#include "base/slice.h"

/* NULL on error: EINVAL if the expression is at fault. */
pcre2_code *regex_compile(struct slice regex, struct error *err);

/* Working memory for one thread at a time; { 0 } is ready for use. */
struct regex_matcher {
	pcre2_match_data *data;
	pcre2_match_context *limits;
	struct slice subject;
	bool as_postfix; /* with its limit of steps, which is far higher */
	unsigned groups; /* that the last match set, the whole included */
};

/* Returns 1 if it matches, 0 if not, and -1 if it ran past a limit. With ERANGE that was Postfix's own. */
int regex_match(struct regex_matcher *matcher, const pcre2_code *code, struct slice subject, struct error *err);
/* What that group of the last match took; empty if nothing. */
struct slice regex_group(const struct regex_matcher *matcher, unsigned long group);
void regex_matcher_free(struct regex_matcher *matcher);
