/* Puts the facts of a mail, or a batch of values, to each list that is asked about them. */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/state/lists/list_index.h"
#include "blocklist/verdict/levels.h"
#include "blocklist/verdict/precedence.h"

#define HEADER_BATCH 64

struct judge {
	struct lookup lookup;
	struct scopes scopes;
	struct buf hits; /* struct hit */
	struct buf texts, addresses; /* theirs */
	struct buf firsts; /* size_t: the place of the first hit on each value, from 1; for a mail there is only one */
	struct weighing weighing;
	enum spf_result spf;
	bool needs_no_proof;
	bool out_of_memory;
	char client[NETWORK_TEXT_MAX];
};

/* One role's values on their way to the lists. */
struct round {
	const struct view *view;
	const struct envelope *mail; /* NULL if each value stands alone */
	const struct list *only;
	unsigned skipped_roles;
	enum role role;
	const struct slice *values;
	size_t count;
	bool skips_allows; /* they could change nothing, unless their section says whom they exempt */
	bool only_blocks;
	bool with_allows; /* besides `only` */
	bool only_allows; /* this round is for those */
	bool by_route; /* the scopes are those at the end of the recipient's route, and only their own blocks count */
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
	buf_free(&(*judge)->addresses);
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
	if (!list_is_asked(list, round->role) ||
	    (list != round->only &&
	     (list->settings.by_name ||
	      wants_postfix_tags(round->view->config, list, round->role) != round->postfix_tags)) ||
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
		add_failure(judge, round, values.first, list);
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
		add_failure(judge, round, i, list);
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

static void ask(struct judge *judge, struct round round, enum role role, const struct slice *values, size_t count)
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

static void begin(struct judge *judge, const struct view *view, size_t chains, bool with_shadow)
{
	buf_clear(&judge->hits);
	buf_clear(&judge->texts);
	buf_clear(&judge->firsts);

	char *firsts = buf_reserve(&judge->firsts, chains * sizeof(size_t));

	judge->out_of_memory = !firsts;
	judge->spf = SPF_UNASKED;
	judge->needs_no_proof = false;
	if (firsts)
		memset(firsts, 0, chains * sizeof(size_t));
	judge->weighing = (struct weighing){ view->config, .texts = &judge->texts, .with_shadow = with_shadow,
					     .failure = judge->lookup.failure.text, .addresses = &judge->addresses };
}

static void prepare(struct judge *judge, size_t chain)
{
	struct weighing *weighing = &judge->weighing;

	if (judge->out_of_memory)
		return;
	weighing->hits = (struct hit *)judge->hits.data;
	weighing->first = ((const size_t *)judge->firsts.data)[chain];
	precedence_prepare(weighing, &judge->lookup.search);
	judge->out_of_memory = judge->addresses.failed;
}

/* ACTION_MAP stands for a failed lookup. */
static enum action fate_of(const struct verdict *verdict)
{
	return verdict_in_doubt(verdict)         ? ACTION_MAP
	       : verdict->action == ACTION_ALLOW ? ACTION_ACCEPT
						 : verdict->action;
}

void judge_part(struct judge *judge, enum part part, struct verdict *verdict_r, struct buf *headers)
{
	struct weighing *weighing = &judge->weighing;
	struct verdict otherwise;

	if (judge->out_of_memory) {
		error_fill(&judge->lookup.failure, ENOMEM, "out of memory");
		*verdict_r = (struct verdict){ .failed_action = ACTION_REJECT, .failure = weighing->failure };
		return;
	}
	weighing->part = part;
	weighing->headers = headers;
	weighing->proved = judge->needs_no_proof || judge->spf == SPF_UNASKED || judge->spf == SPF_PASS;
	precedence_decide(weighing, verdict_r);
	weighing->headers = NULL;
	if (!weighing->proof_counts || judge->needs_no_proof)
		return;
	weighing->proved = !weighing->proved;
	precedence_decide(weighing, &otherwise);
	verdict_r->turns_on_proof = fate_of(verdict_r) != fate_of(&otherwise);
	verdict_r->awaits_proof = verdict_r->turns_on_proof && judge->spf == SPF_TEMPERROR &&
				  verdict_r->action >= ACTION_QUARANTINE && verdict_r->action != ACTION_ALLOW;
	if (verdict_r->awaits_proof)
		verdict_r->action = ACTION_TEMPFAIL;
}

void judge_prove(struct judge *judge, enum spf_result spf, struct verdict *verdict_r)
{
	judge->spf = spf;
	judge_part(judge, PART_WHOLE, verdict_r, NULL);
}

enum lift judge_conflict(struct judge *judge, struct verdict *block_r, struct verdict *allow_r)
{
	judge->weighing.part = PART_WHOLE;
	judge->weighing.proved = false;

	const struct hit *block = judge->out_of_memory ? NULL : precedence_decide(&judge->weighing, block_r);

	*allow_r = (struct verdict){ ACTION_ACCEPT };
	if (!block || !block->allow)
		return LIFT_NO_ALLOW;
	precedence_take(&judge->weighing, block->allow, allow_r);
	return block->lift;
}

bool judge_minds_recipient(const struct judge *judge)
{
	const struct hit *hits = (const struct hit *)judge->hits.data;

	for (size_t i = 0; i < judge->hits.len / sizeof(*hits); i++)
		if (role_is(hits[i].role, TRAIT_BORROWED) && !hits[i].failed)
			return true;
	return judge->weighing.proof_counts;
}

struct address judge_mailbox(const struct config *config, struct slice recipient)
{
	struct address mailbox = aliases_resolve(&config->aliases, recipient, config_delimiters(config));

	if (mailbox.text[0])
		return mailbox;

	struct address end = address_at_end_of_route(recipient);

	mailbox = aliases_resolve(&config->aliases, slice_of(end.text), config_delimiters(config));
	return mailbox.text[0] ? mailbox : end;
}

void judge_scopes(const struct config *config, unsigned roles, struct slice party, struct scopes *scopes_r)
{
	bool is_sender = role_is(roles, TRAIT_RECIPIENT);

	scopes_of(party, is_sender ? "+" : config_delimiters(config), scopes_r);
	if (is_sender || !party.len || !config->aliases.count)
		return;

	struct address mailbox = aliases_resolve(&config->aliases, party, config_delimiters(config));

	if (mailbox.text[0])
		scopes_add_mailbox(scopes_r, slice_of(mailbox.text), config_delimiters(config));
}

/* The view does not speak for a list that is asked by name. */
static bool is_personal(const struct round *round)
{
	return round->view->personal || round->only;
}

static bool asks_about(const struct round *round, enum trait trait)
{
	return role_is(round->view->roles | (round->only ? round->only->settings.roles : 0), trait);
}

/* Whether the recipient is routed. If so, the round and the scopes become those of the route's end. */
static bool take_route(struct judge *judge, struct round *round, struct slice recipient)
{
	if (!is_personal(round) || !recipient.len)
		return false;

	struct address end = address_at_end_of_route(recipient);

	round->only_blocks = round->by_route = end.text[0];
	if (round->by_route)
		judge_scopes(round->view->config, ROLE_ENVELOPE, slice_of(end.text), &judge->scopes);
	return round->by_route;
}

static void spare_if_exempt(struct judge *judge, const struct round *round, struct slice recipient)
{
	if (!recipient.len || !judge->hits.len ||
	    (round->only && (list_is_table(round->only) || list_allows(round->only))))
		return;

	int exempt = recipient_is_exempt(round->view->config, &judge->lookup.search,
					 mail_path_address(&(struct mail_path){ recipient }), &judge->lookup.failure);

	judge->weighing.spares_recipient = exempt > 0;
	judge->out_of_memory |= exempt < 0;
}

void judge_values(struct judge *judge, const struct view *view, const struct question *question,
		  const struct slice *values, size_t count, struct verdict *verdicts_r)
{
	struct round round = { view, .only = question->only };

	begin(judge, view, count, question->with_shadow);
	judge->weighing.is_lone_value = true;
	judge_scopes(view->config, question->role, question->scope, &judge->scopes);
	ask(judge, round, question->role, values, count);
	if (!role_is(question->role, TRAIT_RECIPIENT) && take_route(judge, &round, question->scope))
		ask(judge, round, question->role, values, count);
	lookup_end(&judge->lookup);
	if (!role_is(question->role, TRAIT_RECIPIENT) && has_char(question->scope, '@'))
		spare_if_exempt(judge, &round, question->scope);
	memset(verdicts_r, 0, count * sizeof(*verdicts_r));
	for (size_t i = count; i--;) {
		if (judge->out_of_memory || ((const size_t *)judge->firsts.data)[i]) {
			prepare(judge, i);
			judge_part(judge, PART_WHOLE, &verdicts_r[i], NULL);
		}
	}
}

static bool skips_allows(const struct view *view, const struct envelope *mail)
{
	static const struct list usual = { .settings.roles = ROLE_ENVELOPE };
	static const struct list scoped = { .settings.roles = ROLE_ENVELOPE, .record.scoped_kinds = ENTRY_ADDRESS };

	return !view->sparing_needs_allows &&
	       list_spares(view->personal ? &scoped : &usual, view->config, mail) == SPARES_WHOLLY;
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

static void ask_about_headers(struct judge *judge, struct round round, enum role role,
			      const struct header_addresses *addresses)
{
	/* Every allow is weighed against every block, so a sender must not be able to make many of both. */
	for (size_t at = 0; at < addresses->count; at += HEADER_BATCH, round.only_blocks = true)
		ask(judge, round, role, addresses->items + at, smaller(addresses->count - at, HEADER_BATCH));
	if (!addresses->unread)
		return;
	/* What went unread may be on any blocklist. */
	round.role = role;
	error_fill(&judge->lookup.failure, E2BIG, "the From, Sender and Reply-To headers are too long to be checked");
	for (const struct list *list = round.view->lists;
	     !judge->out_of_memory && list < round.view->lists + round.view->list_count; list++)
		if ((list->settings.roles & role) && !list_allows(list) && !round.by_route && !list->settings.by_name &&
		    list_spares(list, round.view->config, round.mail) != SPARES_WHOLLY)
			add_failure(judge, &round, 0, list);
}

static void ask_about_origin(struct judge *judge, struct round round)
{
	const struct envelope *mail = round.mail;

	if (asks_about(&round, TRAIT_IP))
		ask_about_client(judge, round);
	if (mail->helo.len)
		ask(judge, round, ROLE_HELO, &mail->helo, 1);
	if (mail->login.len)
		ask(judge, round, ROLE_LOGIN, &mail->login, 1);
	ask(judge, round, ROLE_ENVELOPE, &mail->sender, 1);
	ask_about_headers(judge, round, ROLE_FROM, &mail->from);
	ask_about_headers(judge, round, ROLE_HEADERS, &mail->headers);
}

void judge_mail(struct judge *judge, const struct view *view, const struct question *question,
		const struct envelope *mail, struct verdict *verdict_r)
{
	const struct round round = { view,
				     mail,
				     question->only,
				     question->skipped_roles,
				     .with_allows = question->with_allows,
				     .skips_allows = !question->only && skips_allows(view, mail) };
	struct round routed = round;

	begin(judge, view, 1, question->with_shadow);
	judge_scopes(view->config, ROLE_ENVELOPE,
		     is_personal(&round) || mail->from.count ? mail->recipient : slice_of(""), &judge->scopes);
	ask_about_origin(judge, round);
	if (take_route(judge, &routed, mail->recipient))
		ask_about_origin(judge, routed);
	if (mail->recipient.len && asks_about(&round, TRAIT_RECIPIENT)) {
		judge_scopes(view->config, ROLE_RECIPIENT, is_personal(&round) ? mail->sender : slice_of(""),
			     &judge->scopes);
		ask(judge, round, ROLE_RECIPIENT, &mail->recipient, 1);
	}
	lookup_end(&judge->lookup);
	spare_if_exempt(judge, &round, mail->recipient);
	prepare(judge, 0);
	judge->needs_no_proof = judge->weighing.proof_counts && mail_is_taken_as_proved(view->config, mail);
	judge_prove(judge, mail->spf, verdict_r);
}

bool judge_find_ok(const struct judge *judge, struct verdict *verdict_r)
{
	const struct hit *hits = (const struct hit *)judge->hits.data;

	for (size_t i = 0; !judge->out_of_memory && i < judge->hits.len / sizeof(*hits); i++) {
		if (hits[i].is_ok) {
			precedence_take(&judge->weighing, &hits[i], verdict_r);
			return true;
		}
	}
	return false;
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
