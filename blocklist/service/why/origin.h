/* Who, or which load, put an entry in a list. */
#pragma once

#include "blocklist/service/why/explanation.h"

/* Appends the versions of what was said of the entry by hand, newest first. */
int origin_append_history(struct arena *arena, const struct view *view, const struct list *list, struct slice scope,
			  struct slice entry, struct past_listing **history, struct error *err);

/* As the list stood at that time. */
int origin_find(struct arena *arena, const struct view *view, const struct list *list, const struct finding *found,
		uint64_t time, struct origin *origin_r, struct error *err);
