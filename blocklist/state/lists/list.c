/* How a list's listings and its feed add up. */
#include "base/units.h"
#include "blocklist/mail/rule.h"
#include "blocklist/state/lists/view.h"

/* A list of millions of listings takes seconds to count, and is counted for at most a fiftieth of the time. */
#define SLOW_COUNT (50 * MILLISECOND)
#define COUNTING_SHARE 50

void list_fill_listing(const struct list *list, struct listing *listing)
{
	listing->list = slice_of(list->settings.name);
	listing->action = list->settings.action;
	listing->roles = (uint8_t)list->settings.roles;
	listing->scopes_hash = list->scopes_hash;
}

bool list_suits(const struct list *list, const struct listing *listing)
{
	if ((listing->action == ACTION_ALLOW) != list_allows(list))
		return false;
	if (!listing->from_fleet)
		return true;
	if (!roles_agree(list->settings.roles, listing->roles) ||
	    (listing->scopes_hash && listing->scopes_hash != list->scopes_hash))
		return false;
	/* A rule of its own, which may be mild, must not turn into this host's action for the whole list. */
	if (listing->rule.len && list->settings.action != ACTION_MAP)
		return false;
	return list->own || listing->action == list->settings.action;
}

bool list_enforces(const struct list *list, const struct listing *listing, uint64_t now)
{
	return listing_in_force(listing, now) && list_suits(list, listing);
}

const char *list_misfit(const struct list *list, const struct listing *listing, struct buf *text)
{
	buf_printf(text, "on %.*s ", SLICE_ARGS(listing->host_name));
	if (!roles_agree(list->settings.roles, listing->roles))
		buf_printf(text, "it has check = %s, and here %s", role_type(listing->roles)->name,
			   role_type(list->settings.roles)->name);
	else if (listing->scopes_hash && listing->scopes_hash != list->scopes_hash)
		buf_append_string(text, "it has another `for`");
	else
		buf_printf(text, "its action is %s, and here %s", action_name(listing->action),
			   action_name(list->settings.action));
	buf_printf(text, "; give [list %s] the same settings on both, and reload", list->settings.name);
	return buf_string(text);
}

enum key_state list_key_state(const struct listing *listing, enum key_state in_feed)
{
	if (!listing)
		return in_feed;
	if (listing->verb == LISTING_REMOVE)
		return in_feed == KEY_EXCEPTED ? KEY_EXCEPTED : KEY_ABSENT;
	if (listing->verb == LISTING_EXCEPT)
		return KEY_EXCEPTED;

	struct rule rule;

	return listing->rule.len && !rule_parse(listing->rule, &rule) && rule.action == ACTION_ACCEPT ? KEY_EXCEPTED
												      : KEY_LISTED;
}

struct counts {
	const struct list *list;
	uint64_t now;
	struct list_count count;
};

static int count_listings(const struct view *view, listing_visitor *visit, struct counts *counts, struct error *err)
{
	counts->now = env_now(view->env);

	return listings_each(view->store, counts->list->settings.name, visit, counts, err);
}

static int count_listing(void *context, const struct listing *listing, struct error *err)
{
	struct counts *counts = context;
	enum key_state in_feed = KEY_ABSENT;

	if (!list_enforces(counts->list, listing, counts->now))
		return 1;
	if (counts->list->backend && !listing->scope.len &&
	    backend_get(counts->list->backend, &listing->entry, 1, &in_feed, err) < 0)
		return -1;
	counts->count.listings++;
	counts->count.entries += list_key_state(listing, in_feed) != KEY_ABSENT;
	counts->count.entries -= in_feed != KEY_ABSENT;
	return 1;
}

int list_count(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err)
{
	struct counts counts = { list, .count.entries = list->note.current.entries };
	int result =
		list->listing_kinds | list->record.scoped_kinds ? count_listings(view, count_listing, &counts, err) : 0;

	*count_r = counts.count;
	return result;
}

int list_count_lately(const struct view *view, const struct list *list, struct list_count *count_r, struct error *err)
{
	struct kept_count *kept = &view->counts[list - view->lists];
	uint64_t began = env_monotonic(view->env);

	if (began < kept->good_until) {
		*count_r = (struct list_count){ kept->entries, kept->listings };
		return 0;
	}
	if (list_count(view, list, count_r, err) < 0)
		return -1;

	uint64_t cost = env_monotonic(view->env) - began;

	kept->entries = count_r->entries;
	kept->listings = count_r->listings;
	kept->good_until = cost < SLOW_COUNT ? 0 : began + COUNTING_SHARE * cost;
	return 0;
}
