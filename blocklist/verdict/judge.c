/* Puts the facts of a mail, or a batch of values, to each list that is asked about them. */
#include <stdlib.h>

#include "blocklist/state/lists/list_index.h"
#include "blocklist/verdict/levels.h"
#include "blocklist/verdict/precedence.h"

#define HEADER_BATCH 64

struct judge {
	struct lookup lookup;
	struct scopes scopes;
	struct buf hits; /* struct hit */
	struct buf texts; /* theirs */
	struct buf firsts; /* size_t: the place of the first hit on each value, from 1; for a mail there is only one */
	struct weighing weighing;
	bool out_of_memory;
	char client[NETWORK_TEXT_MAX];
};

/* One role's values on their way to the lists. */
struct round {
	const struct view *view;
	const struct envelope *mail; /* NULL if each value stands alone */
	const struct list *only;
	enum role role;
	const struct slice *values;
	size_t count;
	bool skips_allows;
	bool postfix_tags; /* this round is for Postfix's tables, in which the site's delimiters hold for senders too */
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
	lookup_free(&(*judge)->lookup);
	buf_free(&(*judge)->hits);
	buf_free(&(*judge)->texts);
	buf_free(&(*judge)->firsts);
	free(*judge);
	*judge = NULL;
}

const struct error *judge_failure(const struct judge *judge)
{
	return &judge->lookup.failure;
}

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
	if (!list_is_asked(list, round->role) || (round->only && list != round->only) ||
	    wants_postfix_tags(round->view->config, list, round->role) != round->postfix_tags)
		return false;
	if (list_allows(list) && !list->settings.exempt.given)
		return !round->skips_allows;
	return !round->mail || !list_spares(list, round->view->config, round->mail);
}

static void add_hit(struct judge *judge, const struct round *round, size_t value, struct hit hit)
{
	size_t *first = (size_t *)judge->firsts.data + (round->mail ? 0 : value);

	hit.role = round->role;
	hit.value = value < round->count ? round->values[value] : slice_of("");
	hit.shadow = hit.list->settings.shadow ||
		     (hit.list->record.paused_until && list_in_shadow(hit.list, env_now(round->view->env)));
	hit.next = *first;
	buf_append(&judge->hits, &hit, sizeof(hit));
	if (judge->hits.failed || judge->texts.failed)
		judge->out_of_memory = true;
	else
		*first = judge->hits.len / sizeof(hit);
}

static void add_failure(struct judge *judge, const struct round *round, size_t value, const struct list *list)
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
			   .is_ok = found->is_ok };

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

	if (levels_find(&judge->lookup, list, values, &judge->scopes, &found) < 0)
		add_failure(judge, round, values.first, list);
	else if (found.state != KEY_ABSENT)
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

static void reset_search(struct search *search, const struct view *view, bool with_delimiters)
{
	search->prefixes = view->prefixes;
	search->delimiters =
		with_delimiters && has_own_delimiters(view->config) ? config_delimiters(view->config) : NULL;
}

static void run_round(struct judge *judge, const struct round *round)
{
	const struct view *view = round->view;

	reset_search(&judge->lookup.search, view, role_is(round->role, TRAIT_RECIPIENT) || round->postfix_tags);

	bool ready = lookup_begin(&judge->lookup, view, round->role, round->values, round->count,
				  view->kinds[round->role]) == 0;

	if (ready && ask_indexed(judge, round))
		return;
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		if (ready)
			ask_list(judge, round, list);
		for (size_t i = 0; !ready && i < round->count && is_asked(round, list); i++)
			add_failure(judge, round, i, list);
	}
}

static void ask(struct judge *judge, struct round round, enum role role, const struct slice *values, size_t count)
{
	round.role = role;
	round.values = values;
	round.count = count;
	if (!round.view->kinds[role] || judge->out_of_memory)
		return;
	run_round(judge, &round);
	round.postfix_tags = true;
	if (role_is(role, TRAIT_SENDER) && has_own_delimiters(round.view->config))
		run_round(judge, &round);
}

static void begin(struct judge *judge, const struct view *view, size_t chains, bool with_shadow)
{
	buf_clear(&judge->hits);
	buf_clear(&judge->texts);
	buf_clear(&judge->firsts);

	char *firsts = buf_reserve(&judge->firsts, chains * sizeof(size_t));

	judge->out_of_memory = !firsts;
	if (firsts)
		memset(firsts, 0, chains * sizeof(size_t));
	judge->weighing = (struct weighing){ view->config, .texts = &judge->texts, .with_shadow = with_shadow,
					     .failure = judge->lookup.failure.text };
}

static void decide(struct judge *judge, size_t chain, enum part part, struct verdict *verdict_r)
{
	struct weighing *weighing = &judge->weighing;

	if (judge->out_of_memory) {
		error_fill(&judge->lookup.failure, ENOMEM, "out of memory");
		*verdict_r = (struct verdict){ .failed_action = ACTION_REJECT, .failure = weighing->failure };
		return;
	}
	weighing->hits = (const struct hit *)judge->hits.data;
	weighing->first = ((const size_t *)judge->firsts.data)[chain];
	weighing->part = part;
	if (weighing->first)
		precedence_decide(weighing, verdict_r);
	else
		*verdict_r = (struct verdict){ ACTION_ACCEPT };
}

void judge_scopes(const struct config *config, unsigned roles, struct slice party, struct scopes *scopes_r)
{
	scopes_of(party, role_is(roles, TRAIT_RECIPIENT) ? "+" : config_delimiters(config), scopes_r);
}

void judge_values(struct judge *judge, const struct view *view, const struct question *question,
		  const struct slice *values, size_t count, struct verdict *verdicts_r)
{
	begin(judge, view, count, question->with_shadow);
	judge_scopes(view->config, question->role, question->scope, &judge->scopes);
	ask(judge, (struct round){ view, .only = question->only }, question->role, values, count);
	lookup_end(&judge->lookup);
	memset(verdicts_r, 0, count * sizeof(*verdicts_r));
	for (size_t i = 0; i < count; i++)
		if (judge->out_of_memory || ((const size_t *)judge->firsts.data)[i])
			decide(judge, i, PART_WHOLE, &verdicts_r[i]);
}

static bool skips_allows(const struct view *view, const struct envelope *mail)
{
	static const struct list usual = { .settings.roles = ROLE_ENVELOPE };

	return !view->sparing_needs_allows && list_spares(&usual, view->config, mail);
}

static void ask_about_client(struct judge *judge, struct round round)
{
	const struct envelope *mail = round.mail;
	bool has_name = mail->client_name.len && mail->client_name.data[0] != '[';
	struct slice values[2] = { has_name ? mail->client_name : slice_of("unknown") };
	struct network address;
	bool has_address = network_of_client(mail->client, &address);

	if (has_address)
		values[1] = slice_make(judge->client, network_format(&address, judge->client));
	if (has_name || has_address)
		ask(judge, round, ROLE_CLIENT, values, 1 + has_address);
}

/* What went unread may be on any list that checks headers. */
static void fail_header_lists(struct judge *judge, struct round round)
{
	round.role = ROLE_HEADERS;
	error_fill(&judge->lookup.failure, E2BIG, "the From, Sender and Reply-To headers are too long to be checked");
	for (const struct list *list = round.view->lists;
	     !judge->out_of_memory && list < round.view->lists + round.view->list_count; list++)
		if (role_is(list->settings.roles, TRAIT_IN_HEADER) &&
		    !list_spares(list, round.view->config, round.mail))
			add_failure(judge, &round, 0, list);
}

void judge_mail(struct judge *judge, const struct view *view, const struct question *question,
		const struct envelope *mail, struct verdict *verdict_r)
{
	const struct round round = { view, mail, question->only, .skips_allows = skips_allows(view, mail) };

	begin(judge, view, 1, question->with_shadow);
	judge_scopes(view->config, ROLE_ENVELOPE, view->personal ? mail->recipient : slice_of(""), &judge->scopes);
	if (role_is(view->roles, TRAIT_IP))
		ask_about_client(judge, round);
	if (mail->helo.len)
		ask(judge, round, ROLE_HELO, &mail->helo, 1);
	if (mail->login.len)
		ask(judge, round, ROLE_LOGIN, &mail->login, 1);
	ask(judge, round, ROLE_ENVELOPE, &mail->sender, 1);
	for (size_t at = 0; at < mail->header_count; at += HEADER_BATCH)
		ask(judge, round, ROLE_HEADERS, mail->headers + at, smaller(mail->header_count - at, HEADER_BATCH));
	if (mail->headers_unread)
		fail_header_lists(judge, round);
	if (mail->recipient.len && role_is(view->roles, TRAIT_RECIPIENT)) {
		judge_scopes(view->config, ROLE_RECIPIENT, view->personal ? mail->sender : slice_of(""),
			     &judge->scopes);
		ask(judge, round, ROLE_RECIPIENT, &mail->recipient, 1);
	}
	lookup_end(&judge->lookup);
	if (mail->recipient.len && judge->hits.len) {
		int exempt = recipient_is_exempt(view->config, &judge->lookup.search,
						 mail_path_address(&(struct mail_path){ mail->recipient }),
						 &judge->lookup.failure);

		judge->weighing.spares_recipient = exempt > 0;
		judge->out_of_memory |= exempt < 0;
	}
	decide(judge, 0, PART_WHOLE, verdict_r);
}

void judge_part(struct judge *judge, enum part part, struct verdict *verdict_r, struct buf *headers)
{
	judge->weighing.headers = headers;
	decide(judge, 0, part, verdict_r);
	judge->weighing.headers = NULL;
}

void judge_each_hit(const struct judge *judge, hit_visitor *visit, void *context)
{
	const struct hit *hits = (const struct hit *)judge->hits.data;

	for (size_t i = 0; !judge->out_of_memory && i < judge->hits.len / sizeof(*hits); i++)
		if (!hits[i].failed)
			visit(context, hits[i].list->settings.name, span_in(&judge->texts, hits[i].listed_for),
			      span_in(&judge->texts, hits[i].entry));
}

int judge_list_for(struct judge *judge, const struct view *view, const struct list *list, struct slice value,
		   const struct scopes *scopes, size_t place, struct finding *finding_r, struct error *err)
{
	const struct value_range one = { 0, 1 };
	enum role role = list->settings.roles & -list->settings.roles;
	struct lookup *lookup = &judge->lookup;

	reset_search(&lookup->search, view,
		     role_is(role, TRAIT_RECIPIENT) || wants_postfix_tags(view->config, list, role));

	int result = lookup_begin(lookup, view, role, &value, 1, list_kinds(list));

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
