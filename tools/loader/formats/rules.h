/* Plain lists and access maps, for a list that takes more from them than addresses and domains. */
#pragma once

#include "tools/loader/formats/format.h"

extern const struct format format_rules, format_hash, format_pcre, format_regexp, format_cidr;

/* Whether format_rules should read what was taken for that format. */
bool rules_wanted(const struct feed_options *options, const struct format *format, struct slice sample);
