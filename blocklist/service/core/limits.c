#include "blocklist/service/core/limits.h"

#include "blocklist/state/changes/log.h"

struct counting {
	struct growth growth;
	uint64_t now;
};

static int count_listing(void *context, const struct listing *listing, struct error *err)
{
	struct counting *counting = context;

	growth_add(&counting->growth, listing, NULL, counting->now);
	return 1;
}

int usage_count(const struct view *view, struct slice scope, struct usage *usage_r, struct error *err)
{
	struct counting counting = { .now = env_now(view->env) };

	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		if (list->record.scoped_kinds &&
		    listings_within(view->store, list->settings.name, scope, count_listing, &counting, err) < 0)
			return -1;
	*usage_r = counting.growth.by;
	return 0;
}

void growth_add(struct growth *growth, const struct listing *listing, const struct listing *last, uint64_t now)
{
	bool replaces = last && listing_in_force(last, now);
	int by = listing_in_force(listing, now) - replaces;

	growth->by.listings += by;
	growth->by.patterns += by && entry_is_pattern(listing->entry) ? by : 0;
	/* Neither of these can be repeated without a change that adds. */
	growth->adds |= !replaces || !(listing->verb == LISTING_FORGET ||
				       (listing->verb == LISTING_REMOVE && last->verb == LISTING_ADD));
}

static int check_room(const struct caller *caller, int64_t before, int64_t by, uint64_t most, const char *what,
		      struct error *err)
{
	if (by <= 0 || (uint64_t)(before + by) <= most)
		return 0;
	return error_code(err, EBUSY, "%.*s has %s %s, and may have %s; take some back first",
			  SLICE_ARGS(caller->scope), format_count((uint64_t)before).text, what,
			  format_count(most).text);
}

/* A token's day begins with its first change after the last day has ended. */
int limits_apply(const struct view *view, const struct caller *caller, struct usage before, struct growth growth,
		 struct batch *batch, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };
	const struct config *config = view->config;
	char key[9] = { CHANGE_ROW_DAY };

	memcpy(key + 1, caller->token->hash, sizeof(key) - 1);
	/* A damaged log must not stop changes. */
	if (store_get(view->store, FAMILY_CHANGES, slice_make(key, sizeof(key)), &value, err) < 0 &&
	    err->code != EBADMSG)
		return -1;

	struct decoder in = { buf_slice(&value) };
	uint64_t began = decode_varint(&in), changes = decode_varint(&in), now = env_now(view->env);

	if (now >= began + DAY || now + CLOCK_TOLERANCE < began) {
		began = now;
		changes = 0;
	}
	if (check_room(caller, before.listings, growth.by.listings, config->max_listings, "listings", err) < 0 ||
	    check_room(caller, before.patterns, growth.by.patterns, config->max_patterns, "patterns", err) < 0)
		return -1;
	if (growth.adds && changes >= config->max_changes)
		return error_code(err, ETOOMANYREFS,
				  "this token may make %s changes a day; until %s it can only take entries back",
				  format_count(config->max_changes).text, format_moment(began + DAY).text);
	buf_clear(&value);
	encode_varint(&value, began);
	encode_varint(&value, changes + 1);
	batch_put(batch, FAMILY_CHANGES, slice_make(key, sizeof(key)), buf_slice(&value));
	return buf_check(&value, err);
}
