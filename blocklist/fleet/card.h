/* What a host's card says of its lists, and what the cards of all hosts say together. */
#pragma once

#include "base/json.h"
#include "blocklist/state/lists/view.h"

/* Adds three objects by list: the checksums of `feeds` and of `settings` that are not the default, and when each was
 * `dropped`. */
int card_describe_lists(json_t *card, const struct view *view, struct error *err);

/* Whether they show other `feeds` or `settings` for that list. A card that lacks the key says nothing. */
bool cards_differ(const json_t *a, const json_t *b, const char *key, const char *list);
/* The lists for which its `feeds` or `settings` are not those of some other card. NULL if memory runs out. */
json_t *card_differences(const json_t *cards, const json_t *card, const char *key);
/* The lists that every host has dropped, each with the earliest time. NULL if memory runs out. */
json_t *cards_common_drops(const json_t *cards);
