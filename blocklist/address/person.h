/* Finds one person's address, with any tag, in entries and in free text. */
#pragma once

#include "base/buf.h"
#include "blocklist/address/entry.h"

/* `person` is an address, and `text` an entry or a scope, each as entry_parse() spells it. */
bool person_is(const struct entry *person, struct slice text);

/* Whether the text names the person, in any case. If so it is appended, with a placeholder for each mention. */
bool person_redact(const struct entry *person, struct slice text, struct buf *out);
