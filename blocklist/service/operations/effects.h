/* Tells what keeps a change by hand from having the effect that its author may expect. */
#pragma once

#include "blocklist/service/core/request.h"

/* Adds that to the object of each entry, once the change is in force. The change stands even if this fails. */
void effects_note(const struct request *request, enum listing_verb verb, json_t *results);
