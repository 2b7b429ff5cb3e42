#include "blocklist/verdict/lookup.h"

static void *reserve_array(struct buf *buf, size_t count, size_t size)
{
	buf_clear(buf);
	return buf_reserve(buf, count * size);
}

int lookup_begin(struct lookup *lookup, const struct view *view, enum role role, const struct slice *values,
		 size_t count, unsigned kinds)
{
	size_t *ends = reserve_array(&lookup->ends, count, sizeof(*ends));
	const struct role_type *type = role_type(role);

	lookup->view = view;
	lookup->role = role;
	lookup->values = values;
	lookup->count = count;
	lookup->has_states = lookup->logged_in = false;
	if (!ends)
		return error_no_memory(&lookup->failure);
	search_clear(&lookup->search);
	if ((type->traits & TRAIT_ADDRESS) && !lookup->is_table)
		return search_add_many(&lookup->search, values, count, kinds, ends, &lookup->failure);
	for (size_t i = 0; i < count; i++) {
		if ((lookup->is_table ? postfix_search_add(&lookup->search, &lookup->postfix, role, values[i], kinds,
							   &lookup->failure)
				      : type->add_keys(&lookup->search, values[i], kinds, &lookup->failure)) < 0)
			return -1;
		ends[i] = lookup->search.count;
	}
	return 0;
}

void lookup_end(struct lookup *lookup)
{
	snapshot_release(&lookup->snapshot);
}

void lookup_free(struct lookup *lookup)
{
	struct buf *bufs[] = { &lookup->ends,    &lookup->texts,     &lookup->answers, &lookup->states,
			       &lookup->subject, &lookup->feed_text, &lookup->entry,   &lookup->rule };

	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_free(bufs[i]);
	search_free(&lookup->search);
	listing_finder_free(&lookup->finder);
	listing_finder_free(&lookup->nearer_finder);
	pattern_walk_free(&lookup->walk);
}

void lookup_ask_feed(struct lookup *lookup, const struct list *list)
{
	const struct search *search = &lookup->search;
	struct slice *texts = reserve_array(&lookup->texts, search->count, sizeof(*texts));
	enum key_state *answers = reserve_array(&lookup->answers, search->count, sizeof(*answers));
	uint8_t *states = reserve_array(&lookup->states, search->count, sizeof(*states));
	unsigned kinds = list->note.current.kinds;
	struct error err;
	size_t asked = 0;

	lookup->has_states = false;
	if (!texts || !answers || !states)
		return;
	for (size_t i = 0; i < search->count; i++)
		if (search->keys[i].kind & kinds)
			texts[asked++] = search_key_text(search, &search->keys[i]);
	if (asked && backend_get(list->backend, texts, asked, answers, &err) < 0)
		return;
	for (size_t i = 0; i < search->count; i++)
		states[i] = search->keys[i].kind & kinds ? *answers++ : KEY_ABSENT;
	lookup->has_states = true;
}

const struct key128 *lookup_digests(struct lookup *lookup)
{
	const struct search *search = &lookup->search;
	struct slice *texts = reserve_array(&lookup->texts, search->count, sizeof(*texts));
	struct key128 *keys = reserve_array(&lookup->answers, search->count, sizeof(*keys));

	lookup->has_states = false;
	if (!texts || !keys) {
		error_fill(&lookup->failure, ENOMEM, "out of memory");
		return NULL;
	}
	for (size_t i = 0; i < search->count; i++)
		texts[i] = search_key_text(search, &search->keys[i]);
	return digest_many(DIGEST_MD5, texts, search->count, keys, &lookup->failure) < 0 ? NULL : keys;
}

size_t lookup_skip(const struct lookup *lookup, const struct list *list, size_t from)
{
	if (!lookup->has_states || list->listing_kinds || list->record.scoped_kinds ||
	    (list_kinds(list) & (ENTRY_PATTERNS | ENTRY_ANY)))
		return from;

	size_t key = lookup_first_key(lookup, from);

	while (key < lookup->search.count && !lookup->states.data[key])
		key++;
	while (from < lookup->count && lookup_first_key(lookup, from + 1) <= key)
		from++;
	return from;
}
