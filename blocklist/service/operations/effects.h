/* Tells what keeps a change by hand from having the effect that its author may expect. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/verdict/verdict.h"

/* Adds that to the object of each entry, once the change is in force. The change stands even if this fails. */
void effects_note(const struct request *request, enum listing_verb verb, json_t *results);
/* Adds to a row of `show` the entry, if any, that now wins over its listing. */
void effects_note_overruled(const struct view *view, const struct list *list, const struct listing *listing,
			    struct judge *judge, json_t *row);
/* Before the change: adds the listing `last`, which may be NULL, or else the feed's rule that `next` would replace. */
int effects_note_replaced(const struct view *view, const struct list *list, const struct listing *next,
			  const struct listing *last, json_t *result, struct error *err);
