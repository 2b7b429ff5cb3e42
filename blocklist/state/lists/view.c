#include "blocklist/state/lists/view.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/text.h"
#include "blocklist/state/lists/digest_index.h"
#include "blocklist/state/lists/list_index.h"
#include "blocklist/state/lists/list_patterns.h"

/* A section's keys outrank the options that the list was made with. Without a section, it keeps what it last had. */
static struct list default_list(const struct view *view, const char *name)
{
	const struct catalog_record *record = catalog_find(&view->catalog, name);
	bool has_section = config_find_list(view->config, name);
	struct list list = { .settings = config_list(view->config, name), .own = has_section };

	if (record) {
		struct list_type type = has_section || !record->last.roles ? record->chosen : record->last;

		list.record = *record;
		list.listing_kinds = record->kinds;
		list.own |= record->own;
		list.settings.remembered = has_section ? list.settings.remembered : record->last_settings;
		if (type.action && !list.settings.sets_action)
			list.settings.action = type.action;
		/* Earlier releases remembered `envelope` for `local` and `allow`, which was then their default. */
		if (type.roles && !list.settings.sets_check &&
		    (type.roles != ROLE_ENVELOPE || !list_is_local_or_allow(slice_of(name))))
			list.settings.roles = type.roles;
	}
	return list;
}

int list_recall(const struct view *view, struct list *list, struct error *err)
{
	const struct words *scopes = &list->settings.scopes;

	list->recalled = list->settings.remembered && !config_find_list(view->config, list->settings.name);
	if (list->recalled && list_config_recall(&list->settings, err) < 0)
		return -1;
	for (size_t i = 0; i < scopes->count; i++)
		list->scopes_hash =
			XXH3_64bits_withSeed(scopes->items[i], strlen(scopes->items[i]), list->scopes_hash) | 1;
	return 0;
}

void list_forget(struct list *list)
{
	if (list->recalled)
		list_config_forget(&list->settings);
}

static int add_listings(const struct view *view, struct list *list, const struct list *old, struct error *err)
{
	if (list_recall(view, list, err) < 0)
		return -1;
	if (!(list->listing_kinds & ENTRY_PATTERNS))
		return 0;
	if (old && old->hand_patterns && old->record.pattern_changes == list->record.pattern_changes &&
	    old->record.dropped_at == list->record.dropped_at) {
		list->hand_patterns = list_patterns_hold(old->hand_patterns);
		return 0;
	}
	return list_patterns_create(&list->hand_patterns, err);
}

static int add_feed(struct list *list, const struct bulk_family *feed, const struct list *old, struct error *err)
{
	list->own = true;
	list->generation = feed->generation;
	list->has_previous = feed->has_previous;
	list->previous_bytes = feed->previous_bytes;
	if (old && old->generation == list->generation)
		feed_note_copy(&old->note, &list->note);
	else if (feed_note_decode(buf_slice(&feed->note), &list->note, err) < 0)
		return error_wrap(err, "the list %s", feed->name);
	list->note.previous_count = smaller(list->note.previous_count, feed->previous_count);
	if (!list->note.current.id)
		return 0;
	list->bulk = bulk_hold(feed->current);
	if (old && old->bulk == list->bulk) {
		list->backend = backend_hold(old->backend);
		list->feed_patterns = list_patterns_hold(old->feed_patterns);
		return 0;
	}
	if (backend_create(&list->note.current, list->bulk, &list->backend, err) < 0)
		return -1;
	backend_inherit(list->backend, old ? old->backend : NULL);
	return list->note.current.pattern_chunks ? list_patterns_create(&list->feed_patterns, err) : 0;
}

static const char *first_name(const char *a, const char *b)
{
	return !a || (b && strcmp(b, a) < 0) ? b : a;
}

/* The sections, the records and the feeds each come by name, so one pass joins them. */
static int gather(struct view *view, const struct bulk_family *feeds, size_t feed_count, const struct view *before,
		  struct error *err)
{
	const struct config *config = view->config;
	const struct catalog *catalog = &view->catalog;

	view->lists = calloc(config->list_count + catalog->count + feed_count + 1, sizeof(*view->lists));
	if (!view->lists)
		return error_no_memory(err);
	for (size_t sections = 0, records = 0, loaded = 0;;) {
		const char *section = sections < config->list_count ? config->lists[sections].name : NULL;
		const char *record = records < catalog->count ? catalog->records[records].name : NULL;
		const char *feed = loaded < feed_count ? feeds[loaded].name : NULL;
		const char *name = first_name(first_name(section, record), feed);

		if (!name)
			return 0;

		bool has_section = section && strcmp(section, name) == 0, has_feed = feed && strcmp(feed, name) == 0;
		const struct list *old = before ? view_find(before, name) : NULL;
		struct list *list = &view->lists[view->list_count];

		sections += has_section;
		records += record && strcmp(record, name) == 0;
		loaded += has_feed;
		*list = default_list(view, name);
		has_feed &= !list->record.dropping;
		if (!has_section && !has_feed && !list->record.exists)
			continue;
		view->list_count++;
		if (add_listings(view, list, old, err) < 0 ||
		    (has_feed && add_feed(list, &feeds[loaded - 1], old, err) < 0) ||
		    digest_index_attach(view, list, old, err) < 0)
			return -1;
	}
}

/* The configuration has no loop, but an `after` that is only remembered may close one, and then gives way. */
static bool closes_a_loop(const struct view *view, const struct list *list)
{
	const struct list *at = list;

	for (size_t steps = 0; list->recalled && steps < view->list_count; steps++) {
		at = at->settings.after ? view_find(view, at->settings.after) : NULL;
		if (!at || at == list)
			return at != NULL;
	}
	return false;
}

static void link_lists(struct view *view)
{
	for (size_t i = 0; i < view->config->trigger_count; i++)
		view->verifies |= role_is(view->config->triggers[i].key, TRAIT_PROVABLE);
	for (struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		const struct list_config *settings = &list->settings;

		list->before = settings->after && !closes_a_loop(view, list) ? view_find(view, settings->after) : NULL;
		prefixes_merge(&view->prefixes, &list->note.current.prefixes);
		prefixes_merge(&view->prefixes, &list->record.prefixes);
		if (settings->by_name)
			continue;
		view->roles |= settings->roles;
		for (unsigned role = 1; role < ROLES_END; role <<= 1)
			view->kinds[role] |= settings->roles & role ? list_kinds(list) : 0;
		view->sparing_needs_allows |= list->before || (settings->exempt.kinds & EXEMPT_ALLOWED);
		view->verifies |= list_allows(list) && settings->verify && role_is(settings->roles, TRAIT_PROVABLE);
		view->tags |= settings->action == ACTION_TAG;
		view->ports |= settings->exempt.port_count > 0;
		view->personal |= list_has_scopes(list) ||
				  (list->before && role_is(list->before->settings.roles, TRAIT_RECIPIENT));
	}
}

int view_build(struct env *env, struct store *store, struct config *config, const struct view *before,
	       struct view **view_r, struct error *err)
{
	struct view *view = calloc(1, sizeof(*view));
	struct bulk_family *feeds = NULL;
	size_t feed_count = 0;

	if (!view)
		return error_no_memory(err);
	view->env = env;
	view->store = store;
	view->config = config_hold(config);
	view->scope_patterns = before ? before->scope_patterns : NULL;
	atomic_init(&view->holders, 1);

	int result =
		catalog_read(store, &view->catalog, err) < 0 || store_list_bulk(store, &feeds, &feed_count, err) < 0
			? -1
			: gather(view, feeds, feed_count, before, err);

	bulk_families_free(&feeds, feed_count);
	if (result == 0) {
		link_lists(view);
		view->counts = calloc(view->list_count + 1, sizeof(*view->counts));
		result = view->counts ? list_index_create(view, before, err) : error_no_memory(err);
	}
	if (result < 0)
		view_release(&view);
	*view_r = view;
	return result;
}

int view_suppose(const struct view *view, const struct listing *listings, size_t count, struct view *supposed_r,
		 struct error *err)
{
	struct list *lists = calloc(view->list_count + count + 1, sizeof(*lists));

	*supposed_r = (struct view){ view->env,
				     view->store,
				     view->config,
				     lists,
				     view->list_count,
				     .scope_patterns = view->scope_patterns,
				     .supposed = listings,
				     .supposed_count = count };
	if (!lists)
		return error_no_memory(err);
	memcpy(lists, view->lists, view->list_count * sizeof(*lists));
	for (const struct listing *listing = listings; listing < listings + count; listing++) {
		struct list *list = lists, *end = lists + supposed_r->list_count;
		char name[LIST_NAME_MAX + 1];

		slice_copy(listing->list, name, sizeof(name));
		while (list < end && strcmp(list->settings.name, name) < 0)
			list++;
		if (list == end || strcmp(list->settings.name, name) != 0) {
			memmove(list + 1, list, (size_t)(end - list) * sizeof(*list));
			*list = default_list(view, name);
			supposed_r->list_count++;
		}
		catalog_note_entry(&list->record, listing);
		list->listing_kinds = list->record.kinds;
	}
	link_lists(supposed_r);
	return 0;
}

void view_free_supposed(struct view *supposed)
{
	free(supposed->lists);
}

struct view *view_hold(struct view *view)
{
	atomic_fetch_add_explicit(&view->holders, 1, memory_order_relaxed);
	return view;
}

void view_release(struct view **view)
{
	struct view *last = *view;

	*view = NULL;
	if (!last || atomic_fetch_sub_explicit(&last->holders, 1, memory_order_acq_rel) != 1)
		return;
	for (struct list *list = last->lists; list && list < last->lists + last->list_count; list++) {
		list_patterns_release(&list->hand_patterns);
		list_patterns_release(&list->feed_patterns);
		list_forget(list);
		digest_index_release(&list->digests);
		backend_release(&list->backend);
		bulk_release(&list->bulk);
		feed_note_free(&list->note);
	}
	list_index_destroy(&last->index);
	catalog_free(&last->catalog);
	config_release(&last->config);
	free(last->counts);
	free(last->lists);
	free(last);
}

static int compare_name(const void *name, const void *list)
{
	return strcmp(name, ((const struct list *)list)->settings.name);
}

const struct list *view_find(const struct view *view, const char *name)
{
	return bsearch(name, view->lists, view->list_count, sizeof(*view->lists), compare_name);
}

struct list view_find_or_default(const struct view *view, const char *name)
{
	const struct list *list = view_find(view, name);

	return list ? *list : default_list(view, name);
}

const struct list *view_require(const struct view *view, const char *name, struct error *err)
{
	const struct list *list = view_find(view, name);
	struct suggestion near = { .word = name };

	if (list)
		return list;
	for (size_t i = 0; i < view->list_count; i++)
		suggestion_offer(&near, view->lists[i].settings.name);
	if (near.best)
		error_fill(err, ENOENT, "there is no list '%s' (did you mean '%s'?)", name, near.best);
	else
		error_fill(err, ENOENT, "there is no list '%s' (`bloomgate lists` shows them)", name);
	return NULL;
}

int view_check_name(const struct view *view, const char *name, struct error *err)
{
	return list_is_built_in(slice_of(name)) || view_require(view, name, err) ? 0 : -1;
}
