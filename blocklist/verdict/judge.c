#include <stdlib.h>

#include "blocklist/address/search.h"
#include "blocklist/address/wide.h"
#include "blocklist/verdict/verdict.h"

struct judge {
	struct search search;
	struct buf ends; /* size_t: where each address's keys end in the search */
	struct buf texts; /* struct slice: the keys put to one list's feed */
	struct buf answers; /* enum mark: its answers */
	struct buf marks; /* uint8_t: the same for every key of the search */
	bool marked; /* false if the feed failed, and must be asked key by key to see whom that touches */
	struct listing_finder finder;
	struct snapshot *snapshot; /* taken when first needed, and released before a call returns */
	uint64_t now;
	struct error failure;
};

int judge_create(struct judge **judge_r, struct error *err)
{
	*judge_r = calloc(1, sizeof(**judge_r));
	return *judge_r ? 0 : error_no_memory(err);
}

void judge_destroy(struct judge **judge)
{
	if (!*judge)
		return;
	search_free(&(*judge)->search);
	buf_free(&(*judge)->ends);
	buf_free(&(*judge)->texts);
	buf_free(&(*judge)->answers);
	buf_free(&(*judge)->marks);
	listing_finder_free(&(*judge)->finder);
	free(*judge);
	*judge = NULL;
}

const struct error *judge_failure(const struct judge *judge)
{
	return &judge->failure;
}

static void *reserve_array(struct buf *buf, size_t count, size_t size)
{
	buf_clear(buf);
	return buf_reserve(buf, count * size);
}

static int find_keys(struct judge *judge, unsigned role, const struct slice *addresses, size_t count, unsigned kinds)
{
	size_t *ends = reserve_array(&judge->ends, count, sizeof(*ends));
	const struct role_type *type = role_type(role);

	if (!ends)
		return error_no_memory(&judge->failure);
	search_clear(&judge->search);
	for (size_t i = 0; i < count; i++) {
		if (type->add_keys(&judge->search, addresses[i], kinds, &judge->failure) < 0)
			return -1;
		ends[i] = judge->search.count;
	}
	return 0;
}

/* Asks the feed about every key at once, so that its digests and filter probes overlap. */
static void mark_keys(struct judge *judge, const struct list *list)
{
	const struct search *search = &judge->search;
	struct slice *texts = reserve_array(&judge->texts, search->count, sizeof(*texts));
	enum mark *answers = reserve_array(&judge->answers, search->count, sizeof(*answers));
	uint8_t *marks = reserve_array(&judge->marks, search->count, sizeof(*marks));
	unsigned kinds = list->note.current.kinds;
	struct error err;
	size_t asked = 0;

	judge->marked = false;
	if (!texts || !answers || !marks)
		return;
	for (size_t i = 0; i < search->count; i++)
		if (search->keys[i].kind & kinds)
			texts[asked++] = search_key_text(search, &search->keys[i]);
	if (asked && backend_get(list->backend, texts, asked, answers, &err) < 0)
		return;
	for (size_t i = 0; i < search->count; i++)
		marks[i] = search->keys[i].kind & kinds ? *answers++ : MARK_ABSENT;
	judge->marked = true;
}

static int feed_says(struct judge *judge, const struct list *list, size_t index, enum mark *mark_r)
{
	const struct search_key *key = &judge->search.keys[index];
	struct slice text = search_key_text(&judge->search, key);
	unsigned kinds = list->note.current.kinds;

	*mark_r = judge->marked ? (enum mark)judge->marks.data[index] : MARK_ABSENT;
	if (!judge->marked && (key->kind & kinds) && backend_get(list->backend, &text, 1, mark_r, &judge->failure) < 0)
		return -1;
	/* The loader cannot see that a publisher's digest is that of a bare public suffix, so it is passed over here.
	 */
	if (*mark_r == MARK_LISTED && (kinds & ENTRY_PUBLISHED) && !(kinds & ENTRY_BARE_SUFFIX) && !list_allows(list)) {
		struct slice entry = search_key_entry(&judge->search, key);

		if (entry.len && entry.data[0] != '.' && !memchr(entry.data, '@', entry.len) &&
		    domain_is_public_suffix(entry))
			*mark_r = MARK_ABSENT;
	}
	return 0;
}

/* Returns 1 if the key's entry has a listing that is enforced, 0 if not, -1 on error. */
static int hand_says(struct judge *judge, const struct view *view, const struct list *list,
		     const struct search_key *key, struct listing *listing_r)
{
	if (!list->listing_kinds || !(key->kind & (list->listing_kinds | ENTRY_PUBLISHED)))
		return 0;
	if (!judge->snapshot) {
		if (snapshot_take(view->store, &judge->snapshot, &judge->failure) < 0)
			return -1;
		judge->now = env_now(view->env);
	}

	int found =
		listing_get(&judge->finder, judge->snapshot,
			    &(struct listing){ slice_of(list->settings.name), search_key_entry(&judge->search, key) },
			    listing_r, &judge->failure);

	return found > 0 ? list_enforces(list, listing_r, judge->now) : found;
}

static int consider(struct judge *judge, const struct view *view, const struct list *list, size_t index,
		    struct finding *finding_r)
{
	const struct search_key *key = &judge->search.keys[index];
	enum mark in_feed = MARK_ABSENT;
	struct listing listing;
	int by_hand = hand_says(judge, view, list, key, &listing);

	if (by_hand < 0 ||
	    ((!by_hand || listing.verb == LISTING_REMOVE) && feed_says(judge, list, index, &in_feed) < 0))
		return error_wrap(&judge->failure, "the list %s", list->settings.name);

	enum mark mark = by_hand ? list_mark(&listing, in_feed) : in_feed;

	if (mark == MARK_ABSENT)
		return 0;
	*finding_r = (struct finding){ mark, search_key_entry(&judge->search, key),
				       by_hand && listing.verb != LISTING_REMOVE, key->wrapped };
	return 1;
}

/*
 * Goes through one address's keys. An exception for a forwarder's domain does not shield the senders that it wraps,
 * but one for the very address does.
 */
static int search_list(struct judge *judge, const struct view *view, const struct list *list, size_t first, size_t end,
		       struct finding *finding_r)
{
	const struct search_key *keys = judge->search.keys;

	*finding_r = (struct finding){ MARK_ABSENT };
	for (size_t i = first; i < end && !(keys[i].wrapped && list_allows(list)); i++) {
		if (finding_r->mark == MARK_EXCEPTED && !keys[i].wrapped)
			continue;
		if (judge->marked && !judge->marks.data[i] && !list->listing_kinds)
			continue;

		int decided = consider(judge, view, list, i, finding_r);

		if (decided < 0)
			return -1;
		if (decided && (finding_r->mark == MARK_LISTED || keys[i].wrapped || keys[i].kind == ENTRY_ADDRESS))
			break;
	}
	return 0;
}

static void note_failure(const struct judge *judge, const struct list *list, struct verdict *verdict)
{
	verdict->failure = judge->failure.text;
	if (list_allows(list))
		verdict->allow_failed = true;
	else if (list->settings.action > verdict->failed_action)
		verdict->failed_action = list->settings.action;
}

static void apply_list(struct judge *judge, const struct view *view, const struct list *list, struct verdict *verdicts,
		       size_t count)
{
	const size_t *ends = (const size_t *)judge->ends.data;

	mark_keys(judge, list);
	for (size_t i = 0; i < count; i++) {
		struct verdict *verdict = &verdicts[i];
		struct finding finding;

		/* The lists come by name, so of two that are as strong the first stands. */
		if (list->settings.action <= verdict->action)
			continue;
		if (search_list(judge, view, list, i ? ends[i - 1] : 0, ends[i], &finding) < 0) {
			note_failure(judge, list, verdict);
		} else if (finding.mark == MARK_LISTED) {
			verdict->action = list->settings.action;
			verdict->list = list;
			verdict->entry = finding.entry;
			verdict->by_hand = finding.by_hand;
			verdict->wrapped = finding.wrapped;
		}
	}
}

void judge_addresses(struct judge *judge, const struct view *view, enum role role, const struct slice *addresses,
		     size_t count, struct verdict *verdicts_r)
{
	unsigned kinds = 0;

	memset(verdicts_r, 0, count * sizeof(*verdicts_r));
	for (size_t i = 0; i < view->list_count; i++)
		if (list_is_asked(&view->lists[i], role))
			kinds |= list_kinds(&view->lists[i]);
	if (!kinds)
		return;

	bool ready = find_keys(judge, role, addresses, count, kinds) == 0;

	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		if (!list_is_asked(list, role))
			continue;
		if (ready)
			apply_list(judge, view, list, verdicts_r, count);
		for (size_t i = 0; !ready && i < count; i++)
			note_failure(judge, list, &verdicts_r[i]);
	}
	snapshot_release(&judge->snapshot);
}

int judge_list(struct judge *judge, const struct view *view, const struct list *list, struct slice address,
	       struct finding *finding_r, struct error *err)
{
	int result = find_keys(judge, list->settings.roles, &address, 1, list_kinds(list));

	judge->marked = false;
	if (result == 0)
		result = search_list(judge, view, list, 0, judge->search.count, finding_r);
	snapshot_release(&judge->snapshot);
	if (result < 0)
		*err = judge->failure;
	return result;
}
