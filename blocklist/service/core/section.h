/*
 * A command's configuration may have a section for a list that the daemon has yet to read. Under the old settings a
 * sender that is to be allowed, or only tagged, would be refused; so a request carries the section, to be checked.
 */
#pragma once

#include "blocklist/state/lists/view.h"

/* NULL if the list has none. */
json_t *section_json(const struct config *config, const char *name);
/* Fails if the view's list is of another kind, or if a new one would get another action. NULL passes. */
int section_check(const struct view *view, const char *name, const json_t *section, struct error *err);
