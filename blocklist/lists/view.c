#include "blocklist/lists/view.h"

#include <stdlib.h>

#include "base/text.h"
#include "blocklist/lists/catalog.h"

static struct list default_list(const struct config *config, const char *name)
{
	return (struct list){ .settings = config_list(config, name), .own = config_find_list(config, name) != NULL };
}

/* The view has room for every name that the builder offers. */
static struct list *claim(struct view *view, const char *name)
{
	struct list *list = (struct list *)view_find(view, name);

	if (!list) {
		list = &view->lists[view->list_count++];
		*list = default_list(view->config, name);
	}
	return list;
}

static int add_feed(struct view *view, const struct bulk_family *feed, const struct view *before, struct error *err)
{
	const struct list *old = before ? view_find(before, feed->name) : NULL;
	struct list *list = claim(view, feed->name);

	list->own = true;
	list->generation = feed->generation;
	list->has_previous = feed->has_previous;
	list->previous_bytes = feed->previous_bytes;
	list->bulk = bulk_hold(feed->current);
	if (feed_note_decode(buf_slice(&feed->note), &list->note, err) < 0)
		return error_wrap(err, "the list %s", feed->name);
	if (!old || old->bulk != list->bulk)
		return backend_create(&list->note.current, list->bulk, &list->backend, err);
	list->backend = backend_hold(old->backend);
	return 0;
}

static int compare_lists(const void *a, const void *b)
{
	return strcmp(((const struct list *)a)->settings.name, ((const struct list *)b)->settings.name);
}

static int gather(struct view *view, const struct catalog *catalog, const struct bulk_family *feeds, size_t feed_count,
		  const struct view *before, struct error *err)
{
	view->lists = calloc(view->config->list_count + catalog->count + feed_count + 1, sizeof(*view->lists));
	if (!view->lists)
		return error_no_memory(err);
	for (size_t i = 0; i < view->config->list_count; i++)
		claim(view, view->config->lists[i].name);
	for (size_t i = 0; i < feed_count; i++) {
		const struct catalog_record *record = catalog_find(catalog, feeds[i].name);

		if (!(record && record->dropping) && add_feed(view, &feeds[i], before, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < catalog->count; i++) {
		const struct catalog_record *record = &catalog->records[i];

		if (record->exists || view_find(view, record->name)) {
			struct list *list = claim(view, record->name);

			list->listing_kinds = record->kinds;
			list->own |= record->own;
		}
	}
	qsort(view->lists, view->list_count, sizeof(*view->lists), compare_lists);
	for (size_t i = 0; i < view->list_count; i++) {
		view->roles |= view->lists[i].settings.roles;
		view->tags |= view->lists[i].settings.action == ACTION_TAG;
	}
	return 0;
}

int view_build(struct env *env, struct store *store, struct config *config, const struct view *before,
	       struct view **view_r, struct error *err)
{
	struct view *view = calloc(1, sizeof(*view));
	struct bulk_family *feeds = NULL;
	struct catalog catalog;
	size_t feed_count = 0;

	if (!view)
		return error_no_memory(err);
	view->env = env;
	view->store = store;
	view->config = config_hold(config);
	atomic_init(&view->holders, 1);

	int result = catalog_read(store, &catalog, err) < 0 || store_list_bulk(store, &feeds, &feed_count, err) < 0
			     ? -1
			     : gather(view, &catalog, feeds, feed_count, before, err);

	bulk_families_free(&feeds, feed_count);
	catalog_free(&catalog);
	if (result < 0)
		view_release(&view);
	*view_r = view;
	return result;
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
	for (size_t i = 0; i < last->list_count; i++) {
		backend_release(&last->lists[i].backend);
		bulk_release(&last->lists[i].bulk);
		feed_note_free(&last->lists[i].note);
	}
	config_release(&last->config);
	free(last->lists);
	free(last);
}

const struct list *view_find(const struct view *view, const char *name)
{
	for (size_t i = 0; i < view->list_count; i++)
		if (strcmp(view->lists[i].settings.name, name) == 0)
			return &view->lists[i];
	return NULL;
}

struct list view_find_or_default(const struct view *view, const char *name)
{
	const struct list *list = view_find(view, name);

	return list ? *list : default_list(view->config, name);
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
