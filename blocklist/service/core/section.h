/*
 * A command's configuration may have a section for a list that the daemon has yet to read, or has lost. Without it a
 * sender that is to be allowed, or only tagged, would be refused; so a request carries the section, to be checked.
 */
#pragma once

#include "blocklist/state/lists/view.h"

/* NULL if the list has none. */
json_t *section_json(const struct config *config, const char *name);
/*
 * Fails if the view's list is of another kind, or if a new one would do more than its section says. NULL passes. With
 * `remembered_r`, the caller makes a new list remember those settings of the section; it is NULL if there are none.
 */
int section_check(const struct view *view, const char *name, const json_t *section, const char **remembered_r,
		  struct error *err);
