/* The hits of a list on the other hosts of the fleet. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/state/lists/hits.h"

/* Asks for those of the request's `list`, and fills its reply as site_note_missing() does. Free them after a failure
 * too. */
int other_hits_fetch(const struct request *request, json_t **hits_r, struct error *err);
/* Adds an entry's to this host's count. */
void other_hits_add(const json_t *hits, struct slice scope, struct slice entry, struct hit_count *count);
