/*
 * The file that imports add to the configuration. It only grows, so what a person has changed in it stays. Its comments
 * say how each replaced table was typed.
 */
#pragma once

#include "blocklist/config/config.h"

/* Whether two lists read the same file in the same way, and are asked alike. */
bool sections_agree(const struct list_config *a, const struct list_config *b);
/* Appends the list's section. If it `exists`, this only brings the settings that were compared up to date. */
void sections_append_list(struct buf *out, const struct list_config *list, bool exists);

struct mark {
	struct slice list, check, place, original;
};

void sections_append_mark(struct buf *out, const struct mark *mark);
/* Finds the list's latest mark for that place, or else for any. False if it has none. */
bool sections_find_mark(struct slice text, struct slice list, struct slice place, struct mark *mark_r);
