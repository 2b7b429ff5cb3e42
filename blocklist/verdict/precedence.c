#include "blocklist/verdict/precedence.h"

#define NOT_ALLOWED (LEVEL_SITE + 1)

static const struct hit *hit_at(const struct weighing *weighing, size_t place)
{
	return place ? &weighing->hits[place - 1] : NULL;
}

static bool acts(const struct weighing *weighing, const struct hit *hit)
{
	return !hit->shadow || weighing->with_shadow;
}

static bool heeds_allows(const struct weighing *weighing, const struct hit *hit)
{
	return !list_allows(hit->list) && (list_exemptions(hit->list, weighing->config) & EXEMPT_ALLOWED);
}

/* An allow lifts the blocks of its own level and of those further away. */
static bool is_lifted(const struct weighing *weighing, const struct hit *hit, unsigned allowed_at)
{
	return hit->level >= allowed_at && heeds_allows(weighing, hit);
}

/* Whether what an earlier list said means that the later one is not asked. */
static bool ends_search(const struct weighing *weighing, const struct hit *earlier, const struct hit *later,
			unsigned allowed_at)
{
	if (!acts(weighing, earlier))
		return false;
	if (earlier->is_ok || earlier->action == ACTION_ALLOW)
		return earlier->level == LEVEL_SITE || !list_is_mandatory(later->list, weighing->config);
	return earlier->action >= ACTION_TEMPFAIL && !is_lifted(weighing, earlier, allowed_at) &&
	       (role_is(earlier->role, TRAIT_RECIPIENT) || !weighing->spares_recipient);
}

enum order { ASKED, PASSED_OVER, PERHAPS_ASKED };

static enum order order_of(const struct weighing *weighing, const struct hit *hit, unsigned allowed_at)
{
	enum order order = ASKED;

	for (const struct list *before = hit->list->before; before; before = before->before) {
		for (const struct hit *earlier = hit_at(weighing, weighing->first); earlier;
		     earlier = hit_at(weighing, earlier->next)) {
			if (earlier->list != before)
				continue;
			if (earlier->failed && acts(weighing, earlier))
				order = PERHAPS_ASKED;
			else if (ends_search(weighing, earlier, hit, allowed_at))
				return PASSED_OVER;
		}
	}
	return order;
}

static bool is_in_part(const struct weighing *weighing, const struct hit *hit)
{
	bool on_recipient = role_is(hit->role, TRAIT_RECIPIENT), applies = on_recipient || !weighing->spares_recipient;

	if (weighing->part == PART_SHADOW)
		return hit->shadow && applies && !list_allows(hit->list);
	return acts(weighing, hit) &&
	       (weighing->part == PART_WHOLE ? applies : on_recipient == (weighing->part == PART_RECIPIENT));
}

/* Of two that are as strong, one that adds our own header comes first, and then the first by name. */
static bool outranks(const struct hit *hit, const struct hit *best)
{
	if (!best || hit->action != best->action)
		return !best || hit->action > best->action;
	if (hit->action == ACTION_TAG && !hit->rule.len != !best->rule.len)
		return !hit->rule.len;
	return hit->list <= best->list;
}

static const struct hit *find_allow(const struct weighing *weighing, bool *failed_r)
{
	const struct hit *nearest = NULL;

	for (const struct hit *hit = hit_at(weighing, weighing->first); hit; hit = hit_at(weighing, hit->next)) {
		if (hit->action != ACTION_ALLOW || !acts(weighing, hit) ||
		    order_of(weighing, hit, NOT_ALLOWED) == PASSED_OVER)
			continue;
		*failed_r |= hit->failed;
		if (!hit->failed && (!nearest || hit->level < nearest->level ||
				     (hit->level == nearest->level && outranks(hit, nearest))))
			nearest = hit;
	}
	return nearest;
}

static void note_header(const struct weighing *weighing, const struct hit *hit)
{
	struct rule rule;

	if (weighing->headers && hit->action == ACTION_TAG && hit->rule.len &&
	    !rule_parse(span_in(weighing->texts, hit->rule), &rule)) {
		buf_append_slice(weighing->headers, rule.text);
		buf_append_char(weighing->headers, '\0');
	}
}

static void take(const struct weighing *weighing, const struct hit *hit, struct verdict *verdict)
{
	verdict->action = hit->action;
	verdict->role = hit->role;
	verdict->list = hit->list;
	verdict->entry = span_in(weighing->texts, hit->entry);
	verdict->rule = span_in(weighing->texts, hit->rule);
	verdict->scope = span_in(weighing->texts, hit->scope);
	verdict->value = hit->value;
	verdict->by_hand = hit->by_hand;
	verdict->wrapped = hit->wrapped;
	verdict->shadow = hit->shadow;
}

void precedence_decide(const struct weighing *weighing, struct verdict *verdict_r)
{
	bool allow_failed = false;
	const struct hit *allow = find_allow(weighing, &allow_failed), *best = NULL;
	unsigned allowed_at = allow ? allow->level : NOT_ALLOWED;

	*verdict_r = (struct verdict){ ACTION_ACCEPT };
	for (const struct hit *hit = hit_at(weighing, weighing->first); hit; hit = hit_at(weighing, hit->next)) {
		if (hit->action == ACTION_ACCEPT || hit->action == ACTION_ALLOW || !is_in_part(weighing, hit) ||
		    is_lifted(weighing, hit, allowed_at) || order_of(weighing, hit, allowed_at) == PASSED_OVER)
			continue;
		if (hit->failed) {
			verdict_r->failed_action = larger(verdict_r->failed_action, hit->action);
			continue;
		}
		note_header(weighing, hit);
		best = outranks(hit, best) ? hit : best;
	}
	if (best)
		verdict_r->allow_failed = (allow_failed && heeds_allows(weighing, best)) ||
					  order_of(weighing, best, allowed_at) == PERHAPS_ASKED;
	else
		verdict_r->allow_failed = allow_failed && !allow && weighing->part != PART_RECIPIENT;
	if (best)
		take(weighing, best, verdict_r);
	else if (allow && !verdict_r->failed_action && is_in_part(weighing, allow))
		take(weighing, allow, verdict_r);
	if (verdict_r->failed_action || verdict_r->allow_failed)
		verdict_r->failure = weighing->failure;
}
