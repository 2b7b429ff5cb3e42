/* What a list remembers of its settings, and which changes to them it refuses. */
#include <stdlib.h>

#include "base/log.h"
#include "blocklist/state/lists/view.h"

struct opposition {
	const struct list *list;
	uint64_t now;
	bool turned, changed_sort;
};

/* Senders and recipients are the same sort of thing. */
static bool same_sort(unsigned a, unsigned b)
{
	return role_is(a, TRAIT_ADDRESS) ? role_is(b, TRAIT_ADDRESS) : a == b;
}

static int find_opposite(void *context, const struct listing *listing, struct error *err)
{
	struct opposition *opposition = context;

	if (!listing_in_force(listing, opposition->now))
		return 1;
	opposition->turned = (listing->action == ACTION_ALLOW) != list_allows(opposition->list);
	opposition->changed_sort = !same_sort(listing->roles, opposition->list->settings.roles);
	return !opposition->turned && !opposition->changed_sort;
}

static int check_type(const struct view *view, const struct list *list, struct error *err)
{
	unsigned filled_as = list->record.last.roles ? list->record.last.roles : ROLE_ENVELOPE;
	struct opposition opposition = { list, env_now(view->env) };
	bool allows = list_allows(list), changes_sort = !same_sort(filled_as, list->settings.roles);
	const char *name = list->settings.name;

	if (list->record.exists && (list->record.allows != allows || changes_sort) &&
	    listings_each(view->store, name, find_opposite, &opposition, err) < 0)
		return -1;
	if (opposition.turned || (list->generation && list->note.allows != allows))
		return error_code(
			err, EINVAL,
			"the list %s was filled as %s, and the action %s would turn it round; %s, and `bloomgate drop` "
			"the list if its name is to be used the other way",
			name, allows ? "a blocklist" : "an allow list", action_name(list->settings.action),
			allows ? "set its action back" : "give its section `action = allow`");
	if (opposition.changed_sort || (list->generation && changes_sort))
		return error_code(
			err, EINVAL,
			"the list %s was filled for check = %s, and its entries mean nothing for %s; set that "
			"back, and `bloomgate drop` the list if its name is to be used the other way",
			name, role_type(filled_as)->name, role_type(list->settings.roles)->name);
	return 0;
}

int view_check_types(const struct view *view, struct error *err)
{
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		if (list_config_check(&list->settings, err) < 0 || check_type(view, list, err) < 0)
			return error_wrap(err, "%s",
					  view->config->path ? view->config->path : "the default configuration");
	return 0;
}

int list_choose(const struct view *view, const char *name, const char *action, const char *check, struct list *list_r,
		struct error *err)
{
	struct list_type *chosen = &list_r->record.chosen;

	*list_r = view_find_or_default(view, name);
	if (action && (!action_from_name(slice_of(action), &chosen->action) || chosen->action == ACTION_ACCEPT))
		return error_code(
			err, EINVAL,
			"--action: '%s' is none of reject, discard, tempfail, quarantine, tag, log, allow and map",
			action);
	if (check && roles_parse(check, &chosen->roles, err) < 0)
		return error_wrap(err, "--check");
	if (action && !list_r->settings.sets_action)
		list_r->settings.action = chosen->action;
	if (check && !list_r->settings.sets_check)
		list_r->settings.roles = chosen->roles;
	if (!action && !check)
		return 0;
	return list_config_check(&list_r->settings, err) < 0 ? -1 : check_type(view, list_r, err);
}

static bool same_type(struct list_type a, struct list_type b)
{
	return a.action == b.action && a.roles == b.roles;
}

int list_note_settings(const struct list *list, struct catalog_record *record, struct error *err)
{
	struct list_type last = { list->settings.action, list->settings.roles };
	const char *settings = list->settings.remembered;

	if (same_type(record->last, last) && same_type(record->chosen, list->record.chosen) &&
	    slice_equal(slice_of(record->last_settings), slice_of(settings)))
		return 0;
	record->last = last;
	record->chosen = list->record.chosen;
	free(record->last_settings);
	record->last_settings = settings ? strdup(settings) : NULL;
	return settings && !record->last_settings ? error_no_memory(err) : 1;
}

/* The store's record may be newer than the view's, in the middle of a change. */
int list_remember(const struct view *view, const struct list *list, struct error *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	struct catalog_record *record = catalog_fetch(&catalog, view->store, list->settings.name, err);
	int changed = record ? list_note_settings(list, record, err) : -1;

	return changed <= 0 ? changed : catalog_write(view->store, record, err);
}

static int put_settings(const struct view *view, struct batch *batch, struct error *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };

	if (catalog_copy(&view->catalog, &catalog, err) < 0)
		return -1;
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		if (!list->generation && !list->record.exists)
			continue;

		struct catalog_record *record = catalog_find_or_add(&catalog, list->settings.name, err);
		int changed = record ? list_note_settings(list, record, err) : -1;

		if (changed < 0 || (changed && catalog_put(batch, record, err) < 0))
			return -1;
	}
	return 0;
}

void view_remember(const struct view *view)
{
	AUTO(batch_free) struct batch batch = { .use_reserve = true };
	struct error err;

	if (put_settings(view, &batch, &err) < 0 || (batch.count && store_write(view->store, &batch, true, &err) < 0))
		log_warning("lists", "cannot save what the lists do and check: %s", err.text);
}
