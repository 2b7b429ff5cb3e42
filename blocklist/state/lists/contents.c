#include "blocklist/state/lists/contents.h"

#include "blocklist/config/families.h"
#include "blocklist/mail/scope.h"

/* Listings of patterns lie apart from the others, so there are two scans of listings to merge with the feed. */
struct listed {
	struct scan *scan; /* NULL once it has ended */
	struct listing listing;
};

struct walk {
	const struct list *list;
	uint64_t now;
	struct listed listed[2];
	struct feed_text *feed; /* NULL once it has ended */
	struct feed_text_item fed;
};

static void walk_free(struct walk *walk)
{
	for (size_t i = 0; i < COUNT_OF(walk->listed); i++)
		scan_close(&walk->listed[i].scan);
	feed_text_close(&walk->feed);
}

static int next_listing(const struct walk *walk, struct listed *listed, struct error *err)
{
	struct cell cell;
	int found;

	while ((found = scan_next(listed->scan, &cell, err)) > 0) {
		if (listing_decode(cell.value, &listed->listing, err) < 0)
			return -1;
		listing_uncover(&listed->listing, walk->now);
		if (list_enforces(walk->list, &listed->listing, walk->now))
			return 0;
	}
	scan_close(&listed->scan);
	return found;
}

static int next_fed(struct walk *walk, struct error *err)
{
	int found = feed_text_next(walk->feed, &walk->fed, err);

	if (found == 0)
		feed_text_close(&walk->feed);
	return found < 0 ? -1 : 0;
}

static int open_listed(struct walk *walk, struct snapshot *snapshot, bool patterns, struct slice from,
		       struct error *err)
{
	AUTO(buf_free) struct buf start = { 0 };
	struct listed *listed = &walk->listed[patterns];

	/* The key of any pattern shows the sign that they all have. Other entries lie above it. */
	listing_row(&start, &(struct listing){ slice_of(walk->list->settings.name), slice_of("/a/") });
	if (buf_check(&start, err) < 0)
		return -1;

	size_t with_sign = start.len -= strlen("/a/");

	if (!patterns && from.len && (unsigned char)from.data[0] > (unsigned char)start.data[with_sign - 1])
		start.len--;
	else if (!patterns)
		start.data[with_sign - 1]++;
	buf_append_slice(&start, patterns || start.len < with_sign ? from : slice_of(""));
	if (buf_check(&start, err) < 0)
		return -1;

	const struct scan_range range = { buf_slice(&start), .prefix = slice_make(start.data, with_sign - !patterns) };

	return scan_open(snapshot, FAMILY_LISTINGS, &range, &listed->scan, err) < 0 ? -1
										    : next_listing(walk, listed, err);
}

static struct list_item list_item_of(const struct listing *listing)
{
	return (struct list_item){ { listing->entry, listing->rule, list_key_state(listing, KEY_ABSENT) }, listing };
}

static int visit_listed(struct walk *walk, struct listed *listed, list_item_visitor *visit, void *context,
			struct error *err)
{
	struct list_item item = list_item_of(&listed->listing);
	enum key_state in_feed = KEY_ABSENT;

	while (walk->feed && slice_equal(walk->fed.entry, item.said.entry)) {
		in_feed = walk->fed.state;
		if (next_fed(walk, err) < 0)
			return -1;
	}
	/* A removal leaves the feed's exception standing, whether or not that has text. */
	if (item.said.state == KEY_ABSENT && in_feed == KEY_ABSENT && walk->list->backend &&
	    backend_get(walk->list->backend, &item.said.entry, 1, &in_feed, err) < 0)
		return -1;
	item.said.state = list_key_state(item.listing, in_feed);

	int more = visit(context, &item, err);

	return more > 0 && next_listing(walk, listed, err) < 0 ? -1 : more;
}

static struct listed *least_listed(struct walk *walk)
{
	struct listed *plain = &walk->listed[0], *pattern = &walk->listed[1];

	if (!plain->scan || !pattern->scan)
		return plain->scan ? plain : pattern->scan ? pattern : NULL;
	return slice_compare(plain->listing.entry, pattern->listing.entry) < 0 ? plain : pattern;
}

int list_items_each(const struct view *view, const struct list *list, struct slice from, bool only_by_hand,
		    list_item_visitor *visit, void *context, struct error *err)
{
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	AUTO(walk_free) struct walk walk = { list, env_now(view->env) };
	int more = 1;

	if (snapshot_take(view->store, &snapshot, err) < 0 || open_listed(&walk, snapshot, false, from, err) < 0 ||
	    open_listed(&walk, snapshot, true, from, err) < 0 ||
	    (!only_by_hand && (feed_text_open(view, list, from, &walk.feed, err) < 0 || next_fed(&walk, err) < 0)))
		return -1;
	for (struct listed *listed; more > 0 && ((listed = least_listed(&walk)) || walk.feed);) {
		if (listed && (!walk.feed || slice_compare(listed->listing.entry, walk.fed.entry) <= 0))
			more = visit_listed(&walk, listed, visit, context, err);
		else if ((more = visit(context, &(struct list_item){ walk.fed }, err)) > 0 && next_fed(&walk, err) < 0)
			more = -1;
	}
	return more;
}

struct scoped_walk {
	const struct list *list;
	uint64_t now;
	list_item_visitor *visit;
	void *context;
};

static int visit_scoped(void *context, const struct listing *listing, struct error *err)
{
	const struct scoped_walk *walk = context;
	const struct list_item item = list_item_of(listing);

	return list_enforces(walk->list, listing, walk->now) ? walk->visit(walk->context, &item, err) : 1;
}

int list_scoped_items_each(const struct view *view, const struct list *list, struct slice scope, struct slice from,
			   list_item_visitor *visit, void *context, struct error *err)
{
	struct scoped_walk walk = { list, env_now(view->env), visit, context };
	const struct slice name = slice_of(list->settings.name);
	AUTO(buf_free) struct buf prefix = { 0 };

	/* A scope's keys start with a sign after the list's name, then have its domain, and then its mailbox. */
	listing_row(&prefix, &(struct listing){ name, .scope = scope.len ? scope : slice_of("a") });
	if (buf_check(&prefix, err) < 0)
		return -1;
	prefix.len = scope.len ? prefix.len - (scope_level(scope) == LEVEL_DOMAIN) : name.len + 2;
	return listings_scan(view->store, FAMILY_LISTINGS, &(struct scan_range){ from, .prefix = buf_slice(&prefix) },
			     visit_scoped, &walk, err);
}
