/* How a list's listings and its feed add up. */
#include "blocklist/lists/catalog.h"
#include "blocklist/lists/view.h"

bool list_suits(const struct list *list, const struct listing *listing)
{
	if ((listing->action == ACTION_ALLOW) != list_allows(list))
		return false;
	if (!listing->from_fleet)
		return true;
	if (!roles_agree(list->settings.roles, listing->roles))
		return false;
	return list->own || listing->action == list->settings.action;
}

bool list_enforces(const struct list *list, const struct listing *listing, uint64_t now)
{
	return listing_in_force(listing, now) && list_suits(list, listing);
}

enum mark list_mark(const struct listing *listing, enum mark in_feed)
{
	if (!listing)
		return in_feed;
	if (listing->verb == LISTING_REMOVE)
		return in_feed == MARK_EXCEPTED ? MARK_EXCEPTED : MARK_ABSENT;
	return listing->verb == LISTING_ADD ? MARK_LISTED : MARK_EXCEPTED;
}

struct counts {
	const struct list *list;
	uint64_t now;
	struct list_count count;
};

static int count_listings(const struct view *view, listing_visitor *visit, struct counts *counts, struct error *err)
{
	counts->now = env_now(view->env);

	return listings_each(view->store, counts->list->settings.name, visit, counts, err);
}

static int count_listing(void *context, const struct listing *listing, struct error *err)
{
	struct counts *counts = context;
	enum mark in_feed = MARK_ABSENT;

	if (!list_enforces(counts->list, listing, counts->now))
		return 1;
	if (counts->list->backend && backend_get(counts->list->backend, &listing->entry, 1, &in_feed, err) < 0)
		return -1;
	counts->count.listings++;
	counts->count.entries += list_mark(listing, in_feed) != MARK_ABSENT;
	counts->count.entries -= in_feed != MARK_ABSENT;
	return 1;
}

int list_count(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err)
{
	struct counts counts = { list, .count.entries = list->note.current.entries };
	int result = list->listing_kinds ? count_listings(view, count_listing, &counts, err) : 0;

	*count_r = counts.count;
	return result;
}

static int find_opposite(void *context, const struct listing *listing, struct error *err)
{
	struct counts *counts = context;

	if (!listing_in_force(listing, counts->now) || (listing->action == ACTION_ALLOW) == list_allows(counts->list))
		return 1;
	counts->count.listings++;
	return 0;
}

static int check_sense(const struct view *view, const struct list *list, const struct catalog_record *record,
		       struct error *err)
{
	struct counts opposite = { list };
	bool allows = list_allows(list);

	if (record && record->exists && record->allows != allows &&
	    count_listings(view, find_opposite, &opposite, err) < 0)
		return -1;
	if (!opposite.count.listings && !(list->bulk && list->note.allows != allows))
		return 0;
	return error_set(
		err,
		"%s: the list %s was filled as %s, and the action %s would turn it round; %s, and `bloomgate drop` "
		"the list if its name is to be used the other way",
		view->config->path ? view->config->path : "the default configuration", list->settings.name,
		allows ? "a blocklist" : "an allow list", action_name(list->settings.action),
		allows ? "set its action back" : "give its section `action = allow`");
}

int view_check_senses(const struct view *view, struct error *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	int result = catalog_read(view->store, &catalog, err);

	for (size_t i = 0; result == 0 && i < view->list_count; i++)
		result = check_sense(view, &view->lists[i], catalog_find(&catalog, view->lists[i].settings.name), err);
	return result;
}
