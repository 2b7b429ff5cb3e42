#include "blocklist/verdict/precedence.h"

static struct hit *hit_at(const struct weighing *weighing, size_t place)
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

static bool has_same_address(const struct weighing *weighing, const struct hit *allow, const struct hit *block)
{
	return block->address.len && !block->wrapped &&
	       slice_equal(span_in(weighing->addresses, allow->address), span_in(weighing->addresses, block->address));
}

/* Where people made both, at one level, and both match the block's address, a search's order decides. */
static bool is_outranked(const struct weighing *weighing, const struct hit *allow, const struct hit *block)
{
	if (!allow->made_at || !block->made_at || allow->level != block->level || !block->address.len || block->wrapped)
		return false;

	struct slice allowed = span_in(weighing->texts, allow->entry), blocked = span_in(weighing->texts, block->entry);
	unsigned allow_rank = entry_rank(allowed), block_rank = entry_rank(blocked);
	bool oldest_first = entry_is_pattern(allowed) && !slice_equal(allowed, blocked);

	if (block_rank != allow_rank ? block_rank > allow_rank
	    : oldest_first           ? block->made_at >= allow->made_at
				     : block->made_at <= allow->made_at)
		return false;
	return has_same_address(weighing, allow, block) ||
	       (role_is(allow->role, TRAIT_PROVABLE) &&
		entry_matches(allowed, span_in(weighing->addresses, block->address)));
}

static bool can_be_proved(const struct weighing *weighing, const struct hit *allow)
{
	return role_is(weighing->is_lone_value ? allow->list->settings.roles : allow->role, TRAIT_PROVABLE);
}

/* Whatever their levels, and whatever the block's list exempts. */
static enum lift reach(const struct weighing *weighing, const struct hit *allow, const struct hit *block)
{
	if (!role_is(allow->role, TRAIT_SENDER))
		return LIFT_ALWAYS;
	if (is_outranked(weighing, allow, block))
		return LIFT_OUTRANKED;
	if (!block->is_any && has_same_address(weighing, allow, block))
		return LIFT_ALWAYS;
	if (!can_be_proved(weighing, allow))
		return LIFT_NOT_ENVELOPE;
	return allow->list->settings.verify ? LIFT_IF_PROVED : LIFT_ALWAYS;
}

static bool lifts(const struct weighing *weighing, enum lift lift)
{
	return lift == LIFT_ALWAYS || (lift == LIFT_IF_PROVED && weighing->proved);
}

/* Whether what an earlier list said means that the later one is not asked. */
static bool ends_search(const struct weighing *weighing, const struct hit *earlier, const struct hit *later)
{
	if (!acts(weighing, earlier))
		return false;
	if (earlier->is_ok || earlier->action == ACTION_ALLOW)
		return (earlier->level == LEVEL_SITE ||
			!(later->by_route || list_is_mandatory(later->list, weighing->config))) &&
		       (earlier->is_ok || lifts(weighing, reach(weighing, earlier, later)));
	return earlier->action >= ACTION_TEMPFAIL && !lifts(weighing, earlier->lift) &&
	       (role_is(earlier->role, TRAIT_FIRM) || !weighing->spares_recipient);
}

enum order { ASKED, PASSED_OVER, PERHAPS_ASKED };

static enum order order_of(const struct weighing *weighing, const struct hit *hit)
{
	enum order order = ASKED;

	for (const struct list *before = hit->list->before; before; before = before->before) {
		for (const struct hit *earlier = hit_at(weighing, weighing->first); earlier;
		     earlier = hit_at(weighing, earlier->next)) {
			if (earlier->list != before)
				continue;
			if (earlier->failed && acts(weighing, earlier))
				order = PERHAPS_ASKED;
			else if (ends_search(weighing, earlier, hit))
				return PASSED_OVER;
		}
	}
	return order;
}

static bool is_block(const struct hit *hit)
{
	return hit->action != ACTION_ACCEPT && hit->action != ACTION_ALLOW;
}

/* An allow lifts the blocks of its own level and of those further away. */
static void find_lift(const struct weighing *weighing, struct hit *block)
{
	for (const struct hit *allow = weighing->allows; allow && block->lift != LIFT_ALWAYS; allow = allow->allow) {
		enum lift lift = !heeds_allows(weighing, block) || block->by_route ? LIFT_NOT_HEEDED
				 : block->level < allow->level                     ? LIFT_TOO_FAR
										   : reach(weighing, allow, block);

		if (lift > block->lift) {
			block->lift = lift;
			block->allow = allow;
		}
	}
}

static void spell_address(struct weighing *weighing, struct search *search, struct hit *hit)
{
	hit->address.at = weighing->addresses->len;
	search_spell_address(search, hit->value, weighing->addresses);
	if (weighing->addresses->len == hit->address.at && role_is(hit->role, TRAIT_PROVABLE))
		buf_append_string(weighing->addresses, "<>");
	hit->address.len = weighing->addresses->len - hit->address.at;
}

void precedence_prepare(struct weighing *weighing, struct search *search)
{
	struct hit *const first = hit_at(weighing, weighing->first);
	bool any_allow = false, any_block = false;

	buf_clear(weighing->addresses);
	weighing->allows = NULL;
	weighing->allow_failed = weighing->proof_counts = weighing->proved = false;
	for (const struct hit *hit = first; hit; hit = hit_at(weighing, hit->next)) {
		any_allow |= hit->action == ACTION_ALLOW;
		any_block |= is_block(hit);
	}
	for (struct hit *hit = first; any_allow && any_block && hit; hit = hit_at(weighing, hit->next))
		if (role_is(hit->role, TRAIT_SENDER))
			spell_address(weighing, search, hit);
	for (struct hit *hit = first; any_allow && hit; hit = hit_at(weighing, hit->next)) {
		if (hit->action != ACTION_ALLOW || !acts(weighing, hit) || order_of(weighing, hit) == PASSED_OVER)
			continue;
		weighing->allow_failed |= hit->failed;
		if (hit->failed)
			continue;
		weighing->proof_counts |= any_block && can_be_proved(weighing, hit);
		hit->allow = weighing->allows;
		weighing->allows = hit;
	}
	for (struct hit *hit = first; any_allow && hit; hit = hit_at(weighing, hit->next))
		if (is_block(hit))
			find_lift(weighing, hit);
}

static bool is_in_part(const struct weighing *weighing, const struct hit *hit)
{
	bool is_firm = role_is(hit->role, TRAIT_FIRM), applies = is_firm || !weighing->spares_recipient;

	if (weighing->part == PART_SHADOW)
		return hit->shadow && applies && !list_allows(hit->list);
	return acts(weighing, hit) &&
	       (weighing->part == PART_WHOLE ? applies : is_firm == (weighing->part == PART_FIRM));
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

static const struct hit *nearest_allow(const struct weighing *weighing)
{
	const struct hit *nearest = weighing->allows;

	for (const struct hit *hit = nearest; hit; hit = hit->allow)
		if (hit->level != nearest->level ? hit->level < nearest->level : hit->list < nearest->list)
			nearest = hit;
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

void precedence_take(const struct weighing *weighing, const struct hit *hit, struct verdict *verdict)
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
	verdict->cannot_permit = hit->cannot_permit;
}

const struct hit *precedence_decide(const struct weighing *weighing, struct verdict *verdict_r)
{
	const struct hit *allow = nearest_allow(weighing), *best = NULL;

	*verdict_r = (struct verdict){ ACTION_ACCEPT };
	for (const struct hit *hit = hit_at(weighing, weighing->first); hit; hit = hit_at(weighing, hit->next)) {
		if (!is_block(hit) || !is_in_part(weighing, hit) || lifts(weighing, hit->lift) ||
		    order_of(weighing, hit) == PASSED_OVER)
			continue;
		if (hit->failed) {
			verdict_r->failed_action = larger(verdict_r->failed_action, hit->action);
			continue;
		}
		note_header(weighing, hit);
		best = outranks(hit, best) ? hit : best;
	}
	if (best)
		verdict_r->allow_failed = (weighing->allow_failed && heeds_allows(weighing, best)) ||
					  order_of(weighing, best) == PERHAPS_ASKED;
	else
		verdict_r->allow_failed = weighing->allow_failed && !allow && weighing->part != PART_FIRM;
	if (best)
		precedence_take(weighing, best, verdict_r);
	else if (allow && !verdict_r->failed_action && is_in_part(weighing, allow))
		precedence_take(weighing, allow, verdict_r);
	if (verdict_r->failed_action || verdict_r->allow_failed)
		verdict_r->failure = weighing->failure;
	return best;
}
