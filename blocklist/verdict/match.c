#include "blocklist/verdict/match.h"

#include "base/text.h"
#include "blocklist/mail/wide.h"
#include "blocklist/state/lists/list_patterns.h"

/* The search of one list at one level. */
struct pass {
	struct lookup *lookup;
	const struct list *list;
	const struct scopes *scopes;
	size_t place;
	bool at_site;
	const struct pattern_set *hand_patterns; /* or NULL */
	struct finding *finding;
};

/* Returns 1 if the entry has a listing in that scope that is enforced, 0 if not, -1 on error. */
static int hand_says(const struct pass *pass, size_t place, struct slice entry, unsigned kind,
		     struct listing *listing_r)
{
	struct lookup *lookup = pass->lookup;
	const struct listing wanted = { slice_of(pass->list->settings.name), entry,
					.scope = pass->scopes->items[place] };
	unsigned kinds = wanted.scope.len ? pass->list->record.scoped_kinds : pass->list->listing_kinds;

	if (!kinds || !(kind & (kinds | ENTRY_PUBLISHED)))
		return 0;
	if (!lookup->snapshot) {
		if (snapshot_take(lookup->view->store, &lookup->snapshot, &lookup->failure) < 0)
			return -1;
		lookup->now = view_now(lookup->view);
	}
	for (size_t i = 0; i < lookup->view->supposed_count; i++) {
		if (!listing_has_same_row(&lookup->view->supposed[i], &wanted))
			continue;
		*listing_r = lookup->view->supposed[i];
		return list_enforces(pass->list, listing_r, lookup->now);
	}

	int found = listing_get(place == pass->place ? &lookup->finder : &lookup->nearer_finder, lookup->snapshot,
				&wanted, lookup->now, listing_r, &lookup->failure);

	if (found > 0 && (found = list_enforces(pass->list, listing_r, lookup->now)))
		lookup->met_removal |= listing_r->verb == LISTING_REMOVE;
	return found;
}

/* $1, ${1} and $(1) stand for what a group took, and $$ for a dollar sign, as in Postfix. */
static void expand(struct buf *out, struct slice text, const struct regex_matcher *matcher)
{
	while (text.len) {
		size_t open = text.len > 1 && ascii_is_among(text.data[1], "{("), end = 1 + open;
		unsigned long group = 0;

		while (text.data[0] == '$' && end < text.len && end < 8 && ascii_is_digit(text.data[end]))
			group = 10 * group + (unsigned long)(text.data[end++] - '0');
		if (end > 1 + open && (!open || (end < text.len && ascii_is_among(text.data[end++], "})")))) {
			buf_append_slice(out, regex_group(matcher, group));
		} else {
			buf_append_char(out, text.data[0]);
			end = slice_starts_with(text, slice_of("$$")) ? 2 : 1;
		}
		text = slice_skip(text, end);
	}
}

/* The rule stays as it was written. Among restrictions a group could name any other, so there it is a fault. */
static void take_postfix_rule(struct buf *out, struct slice text, const struct regex_matcher *matcher,
			      struct finding *found)
{
	struct rule rule;

	rule_parse_as_postfix(text, &rule);
	if (matcher && rule.is_restriction && rule_has_group(text))
		rule_parse_as_postfix(text = slice_of(RULE_MISCONFIGURED), &rule);
	found->state = rule.action == ACTION_ACCEPT ? KEY_EXCEPTED : found->state;
	found->action = rule.action;
	found->is_ok = rule.is_ok;
	if (matcher)
		expand(out, text, matcher);
	else
		buf_append_slice(out, text);
}

/* Takes the rule, in which groups are filled in if `matcher` is not NULL. Only a `map` has its own actions. */
static void take_rule(const struct pass *pass, struct slice text, const struct regex_matcher *matcher,
		      struct finding *found)
{
	bool is_map = pass->list->settings.action == ACTION_MAP;
	AUTO(buf_free) struct buf expanded = { 0 };
	struct buf *out = &pass->lookup->rule;
	struct rule rule;

	buf_clear(out);
	found->action = is_map ? ACTION_REJECT : pass->list->settings.action;
	if (text.len && is_map && pass->list->settings.by_name) {
		take_postfix_rule(out, text, matcher, found);
	} else if (text.len && rule_parse(text, &rule)) {
		/* It dates from when the list was asked by name, and only Postfix could carry it out. */
		found->state = KEY_EXCEPTED;
	} else if (text.len) {
		found->state = rule.action == ACTION_ACCEPT ? KEY_EXCEPTED : found->state;
		found->is_ok = rule.is_ok;
		if (matcher) {
			expand(&expanded, rule.text, matcher);
			rule.text = buf_slice(&expanded);
		}
		if (is_map) {
			found->action = rule.action;
			rule_append(out, &rule);
		}
		out->failed |= expanded.failed;
	}
	found->action = found->state == KEY_EXCEPTED ? ACTION_ACCEPT : found->action;
}

/* Whether the entry covers the recipient's domain; with `of_pass`, only that of the level in hand counts. */
static bool covers_own_domain(const struct pass *pass, struct slice entry, bool of_pass)
{
	const struct slice *scopes = pass->scopes->items;

	for (const struct slice *scope = scopes; scope->len; scope++)
		if (scope_level(*scope) == LEVEL_DOMAIN &&
		    (!of_pass || pass->at_site || scope_covers(*scope, scopes[pass->place])) &&
		    entry_covers_domain(entry, *scope))
			return true;
	return false;
}

/* An entry for one's own domain is meant for forgers, and not for colleagues or for services that send in its name. */
static bool is_passed_over(const struct pass *pass, const struct finding *found, struct slice text)
{
	bool borrowed = role_is(pass->lookup->role, TRAIT_BORROWED), logged_in = pass->lookup->logged_in;
	struct rule rule;

	if (!(borrowed || logged_in) || found->state != KEY_LISTED ||
	    (text.len && !rule_parse(text, &rule) && rule.action == ACTION_ACCEPT))
		return false;
	if (logged_in && !found->made_at)
		return true;
	if (found->kind & (ENTRY_ANY | ENTRY_ADDRESS))
		return logged_in && found->kind == ENTRY_ANY;
	return covers_own_domain(pass, found->entry, !borrowed);
}

/* Makes it the pass's finding, unless it is passed over or a nearer level has removed it. Returns 1 if it did, 0 if
 * not, or -1. */
static int settle(const struct pass *pass, struct finding found, struct slice rule, const struct regex_matcher *matcher)
{
	struct lookup *lookup = pass->lookup;
	bool can_be_hidden =
		found.state == KEY_LISTED && pass->place && !list_is_mandatory(pass->list, lookup->view->config);
	struct listing nearer;

	if (is_passed_over(pass, &found, rule))
		return 0;
	for (size_t place = 0; can_be_hidden && place < pass->place; place++) {
		int said = hand_says(pass, place, found.entry, found.kind, &nearer);

		if (said < 0 || (said && nearer.verb == LISTING_REMOVE))
			return said < 0 ? -1 : 0;
	}
	take_rule(pass, rule, matcher, &found);
	buf_clear(&lookup->entry);
	buf_append_slice(&lookup->entry, found.entry);
	found.entry = buf_slice(&lookup->entry);
	found.rule = buf_slice(&lookup->rule);
	found.listed_for = pass->scopes->items[pass->place];
	found.cannot_permit = found.listed_for.len || lookup->met_removal;
	*pass->finding = found;
	return lookup->entry.failed || lookup->rule.failed ? error_no_memory(&lookup->failure) : 1;
}

/* `known` is the feed's state if it has been asked already. */
static int feed_says(const struct pass *pass, struct slice text, struct slice entry, unsigned kind, const char *known,
		     enum key_state *state_r)
{
	const struct list *list = pass->list;
	unsigned kinds = pass->at_site ? list->note.current.kinds : 0;

	*state_r = known && kinds ? (enum key_state) * known : KEY_ABSENT;
	if (!known && (kind & kinds) && backend_get(list->backend, &text, 1, state_r, &pass->lookup->failure) < 0)
		return -1;
	/* The loader cannot see that a publisher's digest is that of a bare public suffix, so it is passed over here.
	 */
	if (*state_r == KEY_LISTED && (kinds & ENTRY_PUBLISHED) && !(kinds & ENTRY_BARE_SUFFIX) && !list_allows(list) &&
	    (kind & (ENTRY_DOMAIN | ENTRY_PUBLISHED)) && entry.len && !memchr(entry.data, '@', entry.len) &&
	    domain_is_public_suffix(entry))
		*state_r = KEY_ABSENT;
	return 0;
}

static int read_feed_rule(const struct pass *pass, struct slice text, struct slice *rule_r)
{
	struct lookup *lookup = pass->lookup;
	struct key128 key;

	buf_clear(&lookup->feed_text);
	if (digest_many(pass->list->note.current.digest, &text, 1, &key, &lookup->failure) < 0 ||
	    bulk_get_text(pass->list->bulk, key, &lookup->feed_text, &lookup->failure) < 0)
		return -1;

	const char *tab = memchr(buf_slice(&lookup->feed_text).data, '\t', lookup->feed_text.len);

	*rule_r = tab ? slice_skip(buf_slice(&lookup->feed_text), (size_t)(tab + 1 - lookup->feed_text.data))
		      : slice_of("");
	return buf_check(&lookup->feed_text, &lookup->failure);
}

static uint64_t made_by_a_person_at(const struct listing *listing)
{
	return listing->by_trigger ? 0 : listing_made_at(listing);
}

/* Returns 1 if the entry, whose key has that text, is listed or excepted; 0 if not; -1 on error. */
static int consider(const struct pass *pass, struct finding found, struct slice text, const char *known)
{
	enum key_state in_feed = KEY_ABSENT;
	struct listing listing;
	int said = hand_says(pass, pass->place, found.entry, found.kind, &listing);

	found.by_hand = said > 0 && listing.verb != LISTING_REMOVE;
	if (said < 0 || (!found.by_hand && feed_says(pass, text, found.entry, found.kind, known, &in_feed) < 0))
		return -1;
	found.state = said ? list_key_state(&listing, in_feed) : in_feed;
	if (found.state == KEY_ABSENT)
		return 0;

	struct slice rule = found.by_hand ? listing.rule : slice_of("");

	found.made_at = found.by_hand ? made_by_a_person_at(&listing) : 0;
	if (!found.by_hand && pass->list->note.current.has_rules && read_feed_rule(pass, text, &rule) < 0)
		return -1;
	return settle(pass, found, rule, NULL);
}

/* A value, or an address that it wraps. */
struct target {
	struct slice text; /* of the latter, it is empty unless patterns can see it */
	size_t first, end; /* its keys */
	bool wrapped;
	bool quoted; /* as a table's patterns first see it */
};

/* Starts a walk, unless patterns do not see the target. Only Postfix's own see the null sender. Returns 1, 0 or -1. */
static int begin_walk(const struct pass *pass, const struct pattern_set *set, const struct target *target,
		      bool sees_null)
{
	struct lookup *lookup = pass->lookup;

	if (target->wrapped && !target->text.len)
		return 0;
	buf_clear(&lookup->subject);
	lookup->walk.matcher.as_postfix = lookup->is_table && sees_null;
	if (lookup->walk.matcher.as_postfix)
		postfix_spell_subject(&lookup->postfix, lookup->role, target->text, target->quoted, &lookup->subject);
	else if (role_is(lookup->role, TRAIT_ADDRESS) && !target->wrapped)
		search_spell_address(&lookup->search, target->text, &lookup->subject);
	else
		append_lower_case(&lookup->subject, target->text);
	if (!lookup->subject.len && sees_null && !target->quoted && role_is(lookup->role, TRAIT_ADDRESS))
		buf_append_string(&lookup->subject, "<>");
	if (buf_check(&lookup->subject, &lookup->failure) < 0)
		return -1;
	if (!lookup->subject.len)
		return 0;
	return pattern_walk_begin(&lookup->walk, set, buf_slice(&lookup->subject), &lookup->failure) < 0 ? -1 : 1;
}

static int try_hand_patterns(const struct pass *pass, const struct target *target, enum listing_verb verb)
{
	struct lookup *lookup = pass->lookup;
	int more = pass->hand_patterns ? begin_walk(pass, pass->hand_patterns, target, false) : 0;

	for (const struct pattern_line *line;
	     more > 0 && (more = pattern_walk_next(&lookup->walk, &line, &lookup->failure)) > 0;) {
		struct listing listing;
		int said = hand_says(pass, pass->place, line->shown, ENTRY_PATTERNS, &listing);

		if (said > 0 && listing.verb != verb)
			continue;
		if (said > 0)
			said = settle(pass,
				      (struct finding){ list_key_state(&listing, KEY_ABSENT), line->shown, true,
							target->wrapped, .kind = ENTRY_PATTERNS,
							.made_at = made_by_a_person_at(&listing) },
				      listing.rule, line->shown.data[0] == '/' ? &lookup->walk.matcher : NULL);
		if (said)
			return said;
	}
	return more;
}

static int try_feed_patterns(const struct pass *pass, const struct target *target)
{
	struct lookup *lookup = pass->lookup;
	bool is_postfix = pass->list->note.current.is_postfix;

	if (!pass->at_site || !pass->list->feed_patterns)
		return 0;

	const struct pattern_set *set = list_feed_patterns(pass->list, &lookup->failure);
	int more = set ? begin_walk(pass, set, target, is_postfix) : -1;

	for (const struct pattern_line *line;
	     more > 0 && (more = pattern_walk_next(&lookup->walk, &line, &lookup->failure)) > 0;) {
		struct listing listing;
		int said = hand_says(pass, pass->place, line->shown, ENTRY_PATTERNS, &listing);

		/* What a line refuses for not being one's own address, a forwarder's wrapper rightly holds. */
		if ((said > 0 && listing.verb == LISTING_REMOVE) ||
		    (!said && target->wrapped && !lookup->is_table && line->op == PATTERN_MISMATCH))
			continue;
		if (said >= 0)
			said = settle(pass,
				      (struct finding){ KEY_LISTED, line->shown, .wrapped = target->wrapped,
							.kind = ENTRY_PATTERNS },
				      line->rule, is_postfix ? &lookup->walk.matcher : NULL);
		if (said)
			return said;
	}
	return more;
}

static int try_keys(const struct pass *pass, size_t first, size_t end)
{
	const struct lookup *lookup = pass->lookup;
	const struct search *search = &lookup->search;
	int found = 0;

	for (const struct search_key *key = search->keys + first; !found && first < end; first++, key++)
		found = consider(pass,
				 (struct finding){ .entry = search_key_entry(search, key),
						   .wrapped = key->wrapped,
						   .kind = key->kind },
				 search_key_text(search, key), lookup->has_states ? &lookup->states.data[first] : NULL);
	return found;
}

static int try_entries(const struct pass *pass, const struct target *target)
{
	const unsigned exact = ENTRY_ADDRESS | ENTRY_PUBLISHED | ENTRY_LITERAL | ENTRY_NULL;
	size_t wider = target->first;

	while (wider < target->end && (pass->lookup->search.keys[wider].kind & exact))
		wider++;

	int found = try_keys(pass, target->first, wider);

	found = found ? found : try_hand_patterns(pass, target, LISTING_EXCEPT);
	return found ? found : try_keys(pass, wider, target->end);
}

/* The value and what it wraps, or else what its route leads to. Anyone can forge those, so allow lists ignore them. */
static size_t find_targets(const struct pass *pass, size_t value, struct target targets_r[SEARCH_WRAPPERS_MAX + 2])
{
	const struct lookup *lookup = pass->lookup;
	size_t at = lookup_first_key(lookup, value), end = lookup_first_key(lookup, value + 1),
	       count = !lookup->on_route;

	targets_r[0] = (struct target){ lookup->values[value], at, at };
	for (; at < end; at++) {
		const struct search_key *key = &lookup->search.keys[at];
		bool is_subject = key->kind == ENTRY_SUBJECT;

		if (key->routed != lookup->on_route || (key->wrapped && list_allows(pass->list)))
			continue;
		if (is_subject || !count || key->wrapped != targets_r[count - 1].wrapped)
			targets_r[count++] =
				(struct target){ is_subject ? search_key_text(&lookup->search, key) : slice_of(""),
						 at + is_subject, .wrapped = true };
		targets_r[count - 1].end = at + 1;
	}
	return count;
}

/* An exception for a forwarder's domain does not shield the senders that it wraps, but one for the very address does.
 */
static int try_value(const struct pass *pass, size_t value)
{
	struct target targets[SEARCH_WRAPPERS_MAX + 2];
	const struct target *end = targets + find_targets(pass, value, targets);
	const struct finding *found = pass->finding;
	int over = 0;

	for (const struct target *target = targets; !over && target < end; target++)
		if ((over = try_entries(pass, target)) > 0)
			over = found->state == KEY_LISTED || target->wrapped || found->kind == ENTRY_ADDRESS;

	const struct target *first = targets + (found->state != KEY_ABSENT);

	for (const struct target *target = first; !over && target < end; target++)
		over = try_hand_patterns(pass, target, LISTING_ADD);
	for (const struct target *target = first; !over && target < end; target++) {
		if (pass->lookup->is_table)
			over = try_feed_patterns(
				pass, &(struct target){ target->text, .wrapped = target->wrapped, .quoted = true });
		over = over ? over : try_feed_patterns(pass, target);
	}
	return over;
}

int match_at_level(struct lookup *lookup, const struct list *list, struct value_range values,
		   const struct scopes *scopes, size_t place, struct finding *finding_r)
{
	struct pass pass = { lookup, list, scopes, place, !scopes->items[place].len, .finding = finding_r };
	AUTO(cache_release) struct cache_block *own = NULL;
	int result = 0;

	*finding_r = (struct finding){ KEY_ABSENT };
	if (!pass.at_site && !(list->record.scoped_levels & 1U << scope_level(scopes->items[place])))
		return 0;
	if (pass.at_site && list->hand_patterns) {
		pass.hand_patterns = list_hand_patterns(lookup->view, list, &lookup->failure);
		result = pass.hand_patterns ? 0 : -1;
	} else if (!pass.at_site && (list->record.scoped_kinds & ENTRY_PATTERNS)) {
		result = list_scope_patterns(lookup->view, list, scopes->items[place], &own, &pass.hand_patterns,
					     &lookup->failure);
	}
	for (size_t i = 0; result >= 0 && !finding_r->state && i < values.count; i++)
		result = try_value(&pass, values.first + i);
	/* A sender that is excepted from `*` stays so whatever it wraps, but a route must not lead out of an exception.
	 */
	if (result >= 0 && !finding_r->state && (list_kinds(list) & ENTRY_ANY) &&
	    (!lookup->on_route || role_is(lookup->role, TRAIT_RECIPIENT)))
		result = consider(&pass, (struct finding){ .entry = slice_of("*"), .kind = ENTRY_ANY }, slice_of("*"),
				  NULL);
	return result < 0 ? error_wrap(&lookup->failure, "the list %s", list->settings.name) : 0;
}
