/* Spells a POSIX regular expression, with the GNU C library's extensions, for PCRE2. */
#pragma once

#include "base/buf.h"

/*
 * PCRE2 has a converter too, but it takes \w and \b for letters, and Postfix's tables use those. The result means
 * something only if regcomp() takes the expression. False if that must not be tried, since its repeats are so many
 * that regcomp() could run out of memory.
 */
bool posix_regex_convert(struct slice expression, bool extended, bool caseless, struct buf *out);
