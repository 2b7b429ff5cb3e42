#include "blocklist/state/lists/digest_index.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/words.h"

/* An index is begun again once it has doubled and gained this many, so that entries that are gone do not pile up. */
#define GROWTH_MIN 100000

struct node {
	struct key128 key;
	char entry[];
};

struct digest_index {
	atomic_uint holders;
	enum digest_kind digest;
	pthread_mutex_t fill_mutex; /* held across I/O, so only those who may wait take it */
	pthread_mutex_t slots_mutex;
	atomic_bool filled;
	atomic_size_t count, count_when_filled;
	struct node **slots;
	size_t capacity;
};

struct filling {
	struct digest_index *index;
	struct store *store;
};

int digest_index_attach(const struct view *view, struct list *list, const struct list *old, struct error *err)
{
	struct digest_index *index = old ? old->digests : NULL;

	if (!role_is(list->settings.roles, TRAIT_ADDRESS) || !config_serves_list(view->config, list->settings.name))
		return 0;
	if (!index || index->digest != list->note.current.digest ||
	    index->count > 2 * index->count_when_filled + GROWTH_MIN) {
		if (!(index = malloc(sizeof(*index))))
			return error_no_memory(err);
		*index = (struct digest_index){ 0, list->note.current.digest, PTHREAD_MUTEX_INITIALIZER,
						PTHREAD_MUTEX_INITIALIZER };
	}
	index->holders++;
	list->digests = index;
	return 0;
}

void digest_index_release(struct digest_index **held)
{
	if (*held && atomic_fetch_sub(&(*held)->holders, 1) == 1) {
		for (size_t i = 0; i < (*held)->capacity; i++)
			free((*held)->slots[i]);
		free((*held)->slots);
		free(*held);
	}
	*held = NULL;
}

/* The slot that has the key, or else the empty one where it belongs. The capacity is a power of two. */
static struct node **find_slot(struct node **slots, size_t capacity, struct key128 key)
{
	size_t at = key.low & (capacity - 1);

	while (slots[at] && !key128_equal(slots[at]->key, key))
		at = (at + 1) & (capacity - 1);
	return &slots[at];
}

static bool make_room(struct digest_index *index)
{
	if (index->count < index->capacity / 2)
		return true;

	size_t capacity = index->capacity ? 2 * index->capacity : 64;
	struct node **slots = calloc(capacity, sizeof(struct node *));

	if (!slots)
		return false;
	for (size_t i = 0; i < index->capacity; i++)
		if (index->slots[i])
			*find_slot(slots, capacity, index->slots[i]->key) = index->slots[i];
	free(index->slots);
	index->slots = slots;
	index->capacity = capacity;
	return true;
}

static int add_spelling(struct digest_index *index, struct slice spelling, struct slice entry, struct error *err)
{
	struct key128 key;

	if (digest_many(index->digest, &spelling, 1, &key, err) < 0)
		return -1;
	pthread_mutex_lock(&index->slots_mutex);

	struct node **slot = make_room(index) ? find_slot(index->slots, index->capacity, key) : NULL;

	if (slot && !*slot && (*slot = malloc(sizeof(**slot) + entry.len + 1))) {
		(*slot)->key = key;
		slice_copy(entry, (*slot)->entry, entry.len + 1);
		index->count++;
	}

	bool is_in = slot && *slot;

	pthread_mutex_unlock(&index->slots_mutex);
	return is_in ? 0 : error_no_memory(err);
}

/* A publisher may have hashed an international domain in Unicode, and an exception by hand covers that digest too. */
static int add_listing(struct digest_index *index, const struct listing *listing, struct error *err)
{
	struct slice entry = listing->entry, domain = after_last(entry, '@');
	AUTO(buf_free) struct buf unicode = { 0 };

	if (listing->scope.len || entry_is_pattern(entry) || is_one_of(entry, "* <>"))
		return 0;
	if (add_spelling(index, entry, entry, err) < 0)
		return -1;
	if (!domain_is_international(domain))
		return 0;
	buf_append(&unicode, entry.data, entry.len - domain.len);
	domain_append_unicode(&unicode, domain);
	return buf_check(&unicode, err) < 0 ? -1 : add_spelling(index, buf_slice(&unicode), entry, err);
}

int digest_index_add(const struct view *view, const char *name, const struct listing *listing, struct error *err)
{
	const struct list *list = view_find(view, name);

	return list && list->digests ? add_listing(list->digests, listing, err) : 0;
}

static int visit_listing(void *context, const struct listing *listing, struct error *err)
{
	const struct filling *filling = context;

	if (store_is_interrupted(filling->store))
		return error_code(err, ECANCELED, "the daemon is stopping");
	return add_listing(filling->index, listing, err) < 0 ? -1 : 1;
}

static int fill(const struct view *view, const struct list *list, struct error *err)
{
	struct digest_index *index = list->digests;
	int result = 0;

	if (env_hurried)
		return error_code(err, EAGAIN, "the listings are not yet indexed");
	pthread_mutex_lock(&index->fill_mutex);
	if (!index->filled && (result = listings_each(view->store, list->settings.name, visit_listing,
						      &(struct filling){ index, view->store }, err)) == 0) {
		index->count_when_filled = index->count;
		index->filled = true;
	}
	pthread_mutex_unlock(&index->fill_mutex);
	return result;
}

int digest_index_find(const struct view *view, const struct list *list, struct key128 key, struct slice *entry_r,
		      struct error *err)
{
	struct digest_index *index = list->digests;

	if (!list->listing_kinds)
		return 0;
	if (!index->filled && fill(view, list, err) < 0)
		return -1;
	pthread_mutex_lock(&index->slots_mutex);

	const struct node *node = index->count ? *find_slot(index->slots, index->capacity, key) : NULL;

	pthread_mutex_unlock(&index->slots_mutex);
	*entry_r = slice_of(node ? node->entry : NULL);
	return node != NULL;
}
