/* Puts one role's values to each list that is asked about them, and keeps the hits. */
#include "blocklist/state/lists/list_index.h"
#include "blocklist/verdict/judge_state.h"

static bool has_own_delimiters(const struct config *config)
{
	return strcmp(config_delimiters(config), "+") != 0;
}

static bool wants_postfix_tags(const struct config *config, const struct list *list, enum role role)
{
	return list->note.current.is_postfix && role_is(role, TRAIT_SENDER) && has_own_delimiters(config);
}

static bool is_asked(const struct round *round, const struct list *list)
{
	bool is_for_round = !list->settings.by_name &&
			    wants_postfix_tags(round->view->config, list, round->role) == round->postfix_tags;

	if (!list_is_asked(list, round->role) || (!is_for_round && list != round->only) ||
	    (round->only_allows && (!list_allows(list) || list_in_shadow(list, env_now(round->view->env)))))
		return false;
	if ((round->only_blocks && list_allows(list)) ||
	    (round->by_route && !list->record.scoped_kinds && !list->settings.scopes.count))
		return false;
	if (list_allows(list) && !list->settings.exempt.given)
		return !round->skips_allows;
	return !round->mail || list_spares(list, round->view->config, round->mail) != SPARES_WHOLLY;
}

static void add_hit(struct judge *judge, const struct round *round, size_t value, struct hit hit)
{
	size_t *first = (size_t *)judge->firsts.data + (round->mail ? 0 : value);

	/* A bounce would get the recipient unsubscribed from the mailing list. */
	if (hit.action == ACTION_REJECT && round->mail && round->mail->is_list_post &&
	    role_is(round->role, TRAIT_IN_HEADER))
		hit.action = ACTION_DISCARD;
	hit.role = round->role;
	hit.by_route = round->by_route;
	hit.value = value < round->count ? round->values[value] : slice_of("");
	hit.shadow = hit.list->settings.shadow ||
		     (hit.list->record.paused_until && list_in_shadow(hit.list, view_now(round->view)));
	hit.next = *first;
	buf_append(&judge->hits, &hit, sizeof(hit));
	if (judge->hits.failed || judge->texts.failed)
		judge->out_of_memory = true;
	else
		*first = judge->hits.len / sizeof(hit);
}

void round_add_failure(struct judge *judge, const struct round *round, size_t value, const struct list *list)
{
	size_t served = levels_first_served(list, &judge->scopes);
	struct hit hit = { list, .action = list->settings.action == ACTION_MAP ? ACTION_REJECT : list->settings.action,
			   .failed = true };

	if (served == judge->scopes.count)
		return;
	hit.level = scope_level(judge->scopes.items[list->record.scoped_kinds ? 0 : served]);
	add_hit(judge, round, value, hit);
}

static void add_finding(struct judge *judge, const struct round *round, size_t value, const struct list *list,
			const struct finding *found)
{
	struct hit hit = { list,
			   .action = found->action,
			   .level = scope_level(found->scope),
			   .by_hand = found->by_hand,
			   .wrapped = found->wrapped,
			   .is_ok = found->is_ok,
			   .cannot_permit = found->cannot_permit,
			   .is_any = found->kind == ENTRY_ANY,
			   .made_at = found->made_at };

	hit.entry = span_append(&judge->texts, found->entry);
	hit.rule = span_append(&judge->texts, found->rule);
	hit.scope = span_append(&judge->texts, found->scope);
	hit.listed_for = span_append(&judge->texts, found->listed_for);
	add_hit(judge, round, value, hit);
}

/* A client's name and address are one search. */
static struct value_range search_from(const struct round *round, size_t value)
{
	return (struct value_range){ value, round->mail && role_is(round->role, TRAIT_IP) ? round->count - value : 1 };
}

static void ask_about(struct judge *judge, const struct round *round, const struct list *list,
		      struct value_range values)
{
	struct finding found;

	judge->lookup.logged_in = round->mail && round->mail->login.len && !list_allows(list) &&
				  list_spares(list, round->view->config, round->mail) == SPARES_MOSTLY;
	if (levels_find(&judge->lookup, list, values, &judge->scopes, &found) < 0)
		round_add_failure(judge, round, values.first, list);
	else if (round->by_route ? found.state == KEY_LISTED && found.scope.len : found.state != KEY_ABSENT)
		add_finding(judge, round, values.first, list, &found);
}

static void ask_list(struct judge *judge, const struct round *round, const struct list *list)
{
	if (!is_asked(round, list) || levels_first_served(list, &judge->scopes) == judge->scopes.count)
		return;
	lookup_ask_feed(&judge->lookup, list);
	for (size_t i = 0; (i = lookup_skip(&judge->lookup, list, i)) < round->count; i += search_from(round, i).count)
		ask_about(judge, round, list, search_from(round, i));
}

struct candidates {
	struct judge *judge;
	const struct round *round;
	struct value_range values;
};

static void ask_candidate(void *context, const struct list *list)
{
	const struct candidates *candidates = context;

	if (is_asked(candidates->round, list))
		ask_about(candidates->judge, candidates->round, list, candidates->values);
}

/* False if the index cannot be used. */
static bool ask_indexed(struct judge *judge, const struct round *round)
{
	const struct list_roster *roster = list_index_roster(round->view);
	const struct key128 *keys = roster ? lookup_digests(&judge->lookup) : NULL;

	if (!keys)
		return false;
	for (size_t i = 0; i < round->count;) {
		struct candidates candidates = { judge, round, search_from(round, i) };
		size_t first = lookup_first_key(&judge->lookup, i);

		i += candidates.values.count;
		list_index_find(round->view, keys + first, lookup_first_key(&judge->lookup, i) - first, ask_candidate,
				&candidates);
	}
	for (size_t i = 0; i < roster->other_count; i++)
		ask_list(judge, round, roster->others[i]);
	return true;
}

static void reset_search(struct lookup *lookup, const struct view *view, bool with_delimiters)
{
	lookup->is_table = false;
	lookup->search.prefixes = view->prefixes;
	lookup->search.delimiters =
		with_delimiters && has_own_delimiters(view->config) ? config_delimiters(view->config) : NULL;
}

/* Makes just the keys that this list can have. */
static int begin_for_list(struct lookup *lookup, const struct view *view, const struct list *list, enum role role,
			  const struct slice *values, size_t count)
{
	reset_search(lookup, view, role_is(role, TRAIT_RECIPIENT) || wants_postfix_tags(view->config, list, role));
	lookup->is_table = list_is_table(list);
	lookup->postfix = list->settings.postfix;
	if (!lookup->postfix.delimiters)
		lookup->postfix.delimiters = view->config->recipient_delimiter;
	else if (strcmp(lookup->postfix.delimiters, "none") == 0)
		lookup->postfix.delimiters = NULL;
	return lookup_begin(lookup, view, role, values, count, list_kinds(list));
}

static void ask_if_ready(struct judge *judge, const struct round *round, const struct list *list, bool ready)
{
	if (ready)
		ask_list(judge, round, list);
	for (size_t i = 0; !ready && i < round->count && is_asked(round, list); i++)
		round_add_failure(judge, round, i, list);
}

static void run_round(struct judge *judge, const struct round *round)
{
	const struct view *view = round->view;

	reset_search(&judge->lookup, view, role_is(round->role, TRAIT_RECIPIENT) || round->postfix_tags);

	bool ready = lookup_begin(&judge->lookup, view, round->role, round->values, round->count,
				  view->kinds[round->role]) == 0;

	if (ready && ask_indexed(judge, round))
		return;
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		ask_if_ready(judge, round, list, ready);
}

void round_ask(struct judge *judge, struct round round, enum role role, const struct slice *values, size_t count)
{
	round.role = role;
	round.values = values;
	round.count = count;
	if ((round.skipped_roles & role) || judge->out_of_memory)
		return;
	if (round.only && list_is_asked(round.only, role))
		ask_if_ready(judge, &round, round.only,
			     begin_for_list(&judge->lookup, round.view, round.only, role, values, count) == 0);
	if ((round.only && !round.with_allows) || !round.view->kinds[role])
		return;
	round.only_allows = round.with_allows;
	run_round(judge, &round);
	round.postfix_tags = true;
	if (role_is(role, TRAIT_SENDER) && has_own_delimiters(round.view->config))
		run_round(judge, &round);
}

int judge_list_for(struct judge *judge, const struct view *view, const struct list *list, struct slice value,
		   const struct scopes *scopes, size_t place, struct finding *finding_r, struct error *err)
{
	const struct value_range one = { 0, 1 };
	enum role role = list->settings.roles & -list->settings.roles;
	struct lookup *lookup = &judge->lookup;

	int result = begin_for_list(lookup, view, list, role, &value, 1);

	if (result == 0)
		result = place == SIZE_MAX ? levels_find(lookup, list, one, scopes, finding_r)
					   : match_at_level(lookup, list, one, scopes, place, finding_r);
	lookup_end(lookup);
	if (result < 0)
		*err = lookup->failure;
	return result;
}

int judge_list(struct judge *judge, const struct view *view, const struct list *list, struct slice value,
	       struct finding *finding_r, struct error *err)
{
	scopes_of(slice_of(""), "", &judge->scopes);
	return judge_list_for(judge, view, list, value, &judge->scopes, 0, finding_r, err);
}
