#include "blocklist/verdict/levels.h"

#include <stdlib.h>

static int compare_scope(const void *scope, const void *word)
{
	return slice_compare(*(const struct slice *)scope, slice_of(*(char *const *)word));
}

size_t levels_first_served(const struct list *list, const struct scopes *scopes)
{
	const struct words *words = &list->settings.scopes;
	size_t place = words->count ? 0 : scopes->count - 1;

	while (words->count && place < scopes->count &&
	       !bsearch(&scopes->items[place], words->items, words->count, sizeof(*words->items), compare_scope))
		place++;
	return place;
}

/* In a mandatory list a nearer level may only make things worse, so the place that decides is that of the strongest. */
static int find_strongest(struct lookup *lookup, const struct list *list, struct value_range values,
			  const struct scopes *scopes, size_t *place_r)
{
	enum action strongest = ACTION_ACCEPT;
	struct finding found;

	*place_r = scopes->count - 1;
	for (size_t place = scopes->count; place--;) {
		if (match_at_level(lookup, list, values, scopes, place, &found) < 0)
			return -1;
		if (found.action > strongest) {
			strongest = found.action;
			*place_r = place;
		}
	}
	return 0;
}

static int find_nearest(struct lookup *lookup, const struct list *list, struct value_range values,
			const struct scopes *scopes, struct finding *finding_r)
{
	size_t served = levels_first_served(list, scopes), place = list->record.scoped_kinds ? 0 : scopes->count - 1;

	*finding_r = (struct finding){ KEY_ABSENT };
	if (served == scopes->count)
		return 0;
	if (place + 1 < scopes->count && list_is_mandatory(list, lookup->view->config) &&
	    find_strongest(lookup, list, values, scopes, &place) < 0)
		return -1;
	for (; !finding_r->state && place < scopes->count; place++) {
		if (lookup->logged_in && !scopes->items[smaller(place, served)].len)
			break;
		if (match_at_level(lookup, list, values, scopes, place, finding_r) < 0)
			return -1;
		finding_r->scope = scopes->items[smaller(place, served)];
	}
	return 0;
}

/* The search at the end of a route can only make things worse, unless the very address that was given is excepted. */
int levels_find(struct lookup *lookup, const struct list *list, struct value_range values, const struct scopes *scopes,
		struct finding *finding_r)
{
	size_t end = lookup_first_key(lookup, values.first + 1);

	lookup->met_removal = false;
	if (find_nearest(lookup, list, values, scopes, finding_r) < 0)
		return -1;
	if (end == lookup_first_key(lookup, values.first) || !lookup->search.keys[end - 1].routed ||
	    list_allows(list) ||
	    (finding_r->state == KEY_EXCEPTED && finding_r->kind == ENTRY_ADDRESS && !finding_r->wrapped))
		return 0;

	/* In a table, it counts only if it stops the mail. */
	enum action outer = larger(finding_r->action, lookup->is_table ? ACTION_TAG : ACTION_ACCEPT);

	lookup->on_route = true;

	int result = find_nearest(lookup, list, values, scopes, finding_r);

	lookup->on_route = false;
	return result < 0 || finding_r->action > outer ? result : find_nearest(lookup, list, values, scopes, finding_r);
}
