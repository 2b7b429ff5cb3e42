#include "blocklist/service/why/origin.h"

#include "base/units.h"

struct gathering {
	struct arena *arena;
	const struct list *list;
	uint64_t now, until;
	size_t wanted;
	struct past_listing **end;
	size_t seen;
	uint64_t replaced_at; /* of the version in hand; 0 for the newest */
};

static enum standing standing(const struct gathering *gathering, const struct listing *listing)
{
	if (gathering->seen > 1)
		return STANDING_SUPERSEDED;
	if (listing->verb == LISTING_FORGET)
		return STANDING_WITHDRAWN;
	if (!listing_in_force(listing, gathering->now))
		return STANDING_EXPIRED;
	return list_suits(gathering->list, listing) ? STANDING_IN_FORCE : STANDING_NOT_ENFORCED;
}

static int gather_listing(void *context, const struct listing *listing, struct error *err)
{
	struct gathering *gathering = context;

	gathering->seen++;
	if (listing->clock > gathering->until)
		return 1;

	struct past_listing past = { *listing, standing(gathering, listing) };
	struct listing *kept = &past.listing;
	struct slice *texts[] = { &kept->list,   &kept->entry, &kept->host_name, &kept->author,
				  &kept->reason, &kept->scope, &kept->rule };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_text(gathering->arena, *texts[i]);
	ARENA_APPEND(gathering->arena, *gathering->end, past);
	return --gathering->wanted > 0;
}

/* A listing that has returned counts as a version of its own. */
static int gather_version(void *context, const struct listing *listing, struct error *err)
{
	struct gathering *gathering = context;
	struct listing returned = *listing;

	listing_uncover(&returned, gathering->replaced_at ? gathering->replaced_at : gathering->now);
	returned.clock = listing->expires;
	gathering->replaced_at = listing->clock;
	if (returned.covered.len != listing->covered.len && !gather_listing(context, &returned, err))
		return 0;
	return gather_listing(context, listing, err);
}

static int gather(const struct view *view, struct slice scope, struct slice entry, struct gathering gathering,
		  struct error *err)
{
	const struct listing wanted = { slice_of(gathering.list->settings.name), entry, .scope = scope };

	return listing_versions(view->store, &wanted, gather_version, &gathering, err) < 0 ? -1 : 0;
}

int origin_append_history(struct arena *arena, const struct view *view, const struct list *list, struct slice scope,
			  struct slice entry, struct past_listing **history, struct error *err)
{
	return gather(view, scope, entry,
		      (struct gathering){ arena, list, env_now(view->env), UINT64_MAX, SIZE_MAX, history }, err);
}

/* The steps that made up a feed, oldest first: a full load, unless that is forgotten, and the changes since. */
struct steps {
	const json_t *items[FEED_HISTORY_MAX];
	size_t first, end;
	bool current; /* nothing has happened to the feed since */
};

/* The step, counted from 1, that made the version to which the one at that place returned; 0 if it is forgotten. */
static size_t find_maker(const json_t *history, size_t place)
{
	for (size_t i = place; i--;) {
		const json_t *step = json_array_get(history, i);
		/* The second release kept no ids here. */
		const char *key = json_object_get(step, "after") ? "after" : "checksum";

		if (!json_says(step, "step", "rollback") &&
		    json_equal(json_object_get(step, key), json_object_get(json_array_get(history, place), key)))
			return i + 1;
	}
	return 0;
}

static struct steps replay(const json_t *history, uint64_t time)
{
	struct steps steps = { .current = true };
	size_t parents[FEED_HISTORY_MAX + 1] = { 0 }, top = 0;

	for (size_t i = 0; steps.current && i < json_array_size(history) && i < FEED_HISTORY_MAX; i++) {
		const json_t *step = json_array_get(history, i);
		size_t maker = find_maker(history, i);

		parents[i + 1] = top;
		if (json_get_count(step, "time") > time)
			steps.current = false;
		else
			top = !json_says(step, "step", "rollback") ? i + 1 : maker ? maker : parents[top];
	}
	for (size_t at = top; at; at = parents[at])
		steps.end++;
	for (size_t at = top, i = steps.end; at; at = parents[at])
		steps.items[--i] = json_array_get(history, at - 1);
	for (size_t i = 0; i < steps.end; i++)
		if (json_says(steps.items[i], "step", "load"))
			steps.first = i;
	return steps;
}

/* Finds the newest run that has the entry, or gives the number of runs: it may be there in a publisher's spelling. */
static int find_run(const struct list *list, struct slice entry, size_t *place_r, struct error *err)
{
	struct key128 key;

	*place_r = bulk_run_count(list->bulk);
	if (digest_many(list->note.current.digest, &entry, 1, &key, err) < 0)
		return -1;
	for (size_t place = *place_r; place--;) {
		struct run *run = bulk_run(list->bulk, place);
		struct bulk *alone;
		enum key_state state;

		if (bulk_create(&run, 1, &alone, err) < 0)
			return -1;

		int result = bulk_get(alone, &key, 1, &state, err);

		bulk_release(&alone);
		if (result < 0)
			return -1;
		if (state != KEY_ABSENT) {
			*place_r = place;
			break;
		}
	}
	return 0;
}

/* Each step adds at most one run, so the entry's run comes from no earlier step than that of its own place. */
static int narrow(struct steps *steps, const struct list *list, struct slice entry, struct error *err)
{
	size_t runs = bulk_run_count(list->bulk), place;

	if (find_run(list, entry, &place, err) < 0)
		return -1;
	if (place < runs && runs <= steps->end - steps->first) {
		steps->end -= runs - 1 - place;
		steps->first += place;
	}
	return 0;
}

int origin_find(struct arena *arena, const struct view *view, const struct list *list, const struct finding *found,
		uint64_t time, struct origin *origin_r, struct error *err)
{
	*origin_r = (struct origin){ found->by_hand ? ORIGIN_HAND : ORIGIN_FEED };
	if (found->by_hand)
		return gather(view, found->listed_for, found->entry,
			      (struct gathering){ arena, list, env_now(view->env), time, 1, &origin_r->listing }, err);

	struct steps steps = replay(list->note.history, time);

	if (list->bulk && steps.current && steps.end && json_says(steps.items[steps.first], "step", "load") &&
	    narrow(&steps, list, found->entry, err) < 0)
		return -1;
	for (const json_t *const *step = steps.items + steps.first; step < steps.items + steps.end; step++) {
		struct past_load load = { json_get_count(*step, "time"),  json_get_count(*step, "entries"),
					  json_get_text(*step, "step"),   json_get_text(*step, "source"),
					  json_get_text(*step, "author"), json_get_text(*step, "checksum") };

		if (!slice_is_word(load.step, "delete"))
			ARENA_APPEND(arena, origin_r->loads, load);
	}
	return 0;
}
