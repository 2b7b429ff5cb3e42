#include "blocklist/queries/origin.h"

#include "base/units.h"

struct gathering {
	const struct list *list;
	uint64_t now, until;
	size_t seen, wanted;
	json_t *rows;
};

static const char *standing(const struct gathering *gathering, const struct listing *listing)
{
	if (gathering->seen > 1)
		return "superseded";
	if (listing->verb == LISTING_FORGET)
		return "withdrawn";
	if (!listing_in_force(listing, gathering->now))
		return "expired";
	return list_suits(gathering->list, listing) ? "in force" : "not enforced";
}

static int gather_listing(void *context, const struct listing *listing, struct error *err)
{
	struct gathering *gathering = context;
	struct formatted expires = format_moment(listing->expires);

	gathering->seen++;
	if (listing->clock > gathering->until)
		return 1;
	if (json_array_append_new(
		    gathering->rows,
		    json_pack("{ss ss so so so so ss? ss so so}", "time", format_moment(listing->clock).text, "verb",
			      listing_verb_name(listing->verb), "entry", json_text(listing->entry), "author",
			      json_text(listing->author), "host", json_text(listing->host_name), "reason",
			      json_text(listing->reason), "expires", listing->expires ? expires.text : NULL, "state",
			      standing(gathering, listing), "for", json_text_or_null(listing->scope), "do",
			      json_text_or_null(listing->rule))) < 0)
		return error_no_memory(err);
	return json_array_size(gathering->rows) < gathering->wanted;
}

static int gather(const struct view *view, struct slice scope, struct slice entry, struct gathering gathering,
		  struct error *err)
{
	gathering.now = env_now(view->env);

	const struct listing wanted = { slice_of(gathering.list->settings.name), entry, .scope = scope };

	return listing_versions(view->store, &wanted, gather_listing, &gathering, err) < 0 ? -1 : 0;
}

int origin_append_history(const struct view *view, const struct list *list, struct slice scope, struct slice entry,
			  json_t *history, struct error *err)
{
	return gather(view, scope, entry,
		      (struct gathering){ list, .until = UINT64_MAX, .wanted = SIZE_MAX, .rows = history }, err);
}

int origin_listing(const struct view *view, const struct list *list, struct slice scope, struct slice entry,
		   uint64_t time, json_t **listing_r, struct error *err)
{
	json_t *rows = json_array();
	int result =
		gather(view, scope, entry, (struct gathering){ list, .until = time, .wanted = 1, .rows = rows }, err);

	if (result == 0)
		*listing_r = json_array_size(rows) ? json_incref(json_array_get(rows, 0)) : json_null();
	json_decref(rows);
	return result;
}

/* The steps that made up a feed, oldest first: a full load, unless that is forgotten, and the changes since. */
struct steps {
	const json_t *items[FEED_HISTORY_MAX];
	size_t first, end;
	bool current; /* nothing has happened to the feed since */
};

static struct steps replay(const json_t *history, uint64_t time)
{
	struct steps steps = { .current = true };

	for (size_t i = 0; steps.current && i < json_array_size(history) && i < FEED_HISTORY_MAX; i++) {
		const json_t *step = json_array_get(history, i);

		if (json_get_count(step, "time") > time)
			steps.current = false;
		else if (!json_says(step, "step", "rollback"))
			steps.items[steps.end++] = step;
		else if (steps.end)
			steps.end--;
	}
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
		enum mark mark;

		if (bulk_create(&run, 1, &alone, err) < 0)
			return -1;

		int result = bulk_get(alone, &key, 1, &mark, err);

		bulk_release(&alone);
		if (result < 0)
			return -1;
		if (mark != MARK_ABSENT) {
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

int origin_loads(const struct list *list, struct slice entry, uint64_t time, json_t **loads_r, struct error *err)
{
	struct steps steps = replay(list->note.history, time);

	if (list->bulk && steps.current && steps.end && json_says(steps.items[steps.first], "step", "load") &&
	    narrow(&steps, list, entry, err) < 0)
		return -1;

	json_t *loads = json_array();

	for (size_t i = steps.first; loads && i < steps.end; i++) {
		const json_t *step = steps.items[i];

		if (json_says(step, "step", "delete"))
			continue;

		json_t *load = json_deep_copy(step);

		if (json_array_append_new(loads, load) < 0 ||
		    json_object_set_new(load, "time", json_string(format_moment(json_get_count(step, "time")).text)) <
			    0) {
			json_decref(loads);
			loads = NULL;
		}
	}
	*loads_r = loads;
	return loads ? 0 : error_no_memory(err);
}
