/* Says which facts of a mail, or which values, are put to the lists, and for which scopes. */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/verdict/judge_state.h"

#define HEADER_BATCH 64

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
	if (is_sender || !party.len || !config->aliases.targets.count)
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
	round_ask(judge, round, question->role, values, count);
	if (!role_is(question->role, TRAIT_RECIPIENT) && take_route(judge, &round, question->scope))
		round_ask(judge, round, question->role, values, count);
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
		round_ask(judge, round, ROLE_CLIENT, values, 1 + has_address);
}

static void ask_about_headers(struct judge *judge, struct round round, enum role role,
			      const struct header_addresses *addresses)
{
	/* Every allow is weighed against every block, so a sender must not be able to make many of both. */
	for (size_t at = 0; at < addresses->count; at += HEADER_BATCH, round.only_blocks = true)
		round_ask(judge, round, role, addresses->items + at, smaller(addresses->count - at, HEADER_BATCH));
	if (!addresses->unread)
		return;
	/* What went unread may be on any blocklist. */
	round.role = role;
	error_fill(&judge->lookup.failure, E2BIG, "the From, Sender and Reply-To headers are too long to be checked");
	for (const struct list *list = round.view->lists;
	     !judge->out_of_memory && list < round.view->lists + round.view->list_count; list++)
		if ((list->settings.roles & role) && !list_allows(list) && !round.by_route && !list->settings.by_name &&
		    list_spares(list, round.view->config, round.mail) != SPARES_WHOLLY)
			round_add_failure(judge, &round, 0, list);
}

static void ask_about_origin(struct judge *judge, struct round round)
{
	const struct envelope *mail = round.mail;

	if (asks_about(&round, TRAIT_IP))
		ask_about_client(judge, round);
	if (mail->helo.len)
		round_ask(judge, round, ROLE_HELO, &mail->helo, 1);
	if (mail->login.len)
		round_ask(judge, round, ROLE_LOGIN, &mail->login, 1);
	round_ask(judge, round, ROLE_ENVELOPE, &mail->sender, 1);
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
		round_ask(judge, round, ROLE_RECIPIENT, &mail->recipient, 1);
	}
	lookup_end(&judge->lookup);
	spare_if_exempt(judge, &round, mail->recipient);
	prepare(judge, 0);
	judge->needs_no_proof = judge->weighing.proof_counts && mail_is_taken_as_proved(view->config, mail);
	judge_prove(judge, mail->spf, verdict_r);
}
