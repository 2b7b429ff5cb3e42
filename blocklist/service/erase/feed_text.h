/* Takes an address out of the text that a feed keeps. */
#pragma once

#include "blocklist/mail/person.h"
#include "blocklist/state/lists/view.h"

/*
 * Within a turn to change, rewrites each run that holds the person's text, in earlier versions too. The keys, states
 * and actions stay. It adds the number of texts to `*count`.
 */
int text_erase(const struct view *view, const struct list *list, const struct person *person, uint64_t *count,
	       struct error *err);
