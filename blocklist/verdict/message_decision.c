#include "blocklist/verdict/message_state.h"

/* A match under `on-error`. { 0 } does nothing. */
struct decision {
	enum action action;
	bool in_doubt;
	const struct match *match;
};

static struct decision settle(const struct message *message, const struct match *match)
{
	struct verdict verdict = { .action = match->action,
				   .failed_action = match->failed_action,
				   .allow_failed = match->allow_failed };
	struct decision decision = { .match = match };

	decision.in_doubt = !reply_settle(&verdict, message->config, &decision.action);
	return decision;
}

static bool is_certain(struct decision decision, enum action action)
{
	return !decision.in_doubt && decision.action == action;
}

static bool defers(struct decision decision)
{
	return decision.in_doubt || decision.action == ACTION_TEMPFAIL;
}

static bool refuses(struct decision decision)
{
	return defers(decision) || decision.action == ACTION_REJECT;
}

/* A doubt ranks just above `tempfail`: it matters only to mail that could still be delivered. */
static unsigned strength(struct decision decision)
{
	return decision.in_doubt ? 2 * ACTION_TEMPFAIL + 1 : 2 * decision.action;
}

static struct decision stronger(struct decision a, struct decision b)
{
	if (strength(a) != strength(b) || !a.match || !b.match)
		return strength(b) > strength(a) ? b : a;
	return match_yields_to(a.match, b.match->action, b.match->list) ? b : a;
}

static struct reference audit(struct message *message, const struct match *match, const struct recipient *recipient,
			      struct slice queue_id)
{
	char client[INET6_ADDRSTRLEN];

	mail_client_format(&message->client, client);
	struct audit_record record = {
		.action = match->action,
		.role = match->role,
		.shadow = message->config->shadow,
		.by_hand = match->by_hand,
		.client = slice_of(client),
		.queue_id = queue_id,
		.sender = message_text(message, message->sender),
		.recipient = mail_path_bare(message_text(message, recipient->seen)),
		.header_address = message_text(message, match->header_address),
		.list = slice_of(match->list),
		.entry = message_text(message, match->entry),
	};
	counters_verdict(message->outlet.counters, match->list, match->action);
	return reference_format(message->outlet.audit(message->outlet.context, &record));
}

static void word_refusal(const struct message *message, const struct match *match, const struct reference *reference,
			 struct reply *reply_r)
{
	reply_refusal(match->action, match->role, message_text(message, match->words), reference->text, reply_r);
}

bool message_refuses_at_once(struct message *message, const struct recipient *recipient, struct slice queue_id,
			     struct reply *reply_r)
{
	struct decision sender = settle(message, &message->sender_match), decision = settle(message, &recipient->match);

	if (!recipient->exempt && refuses(sender))
		decision = stronger(sender, decision);
	if (decision.in_doubt) {
		reply_failure(reply_r);
	} else if (refuses(decision)) {
		struct reference reference = audit(message, decision.match, recipient, queue_id);

		word_refusal(message, decision.match, &reference, reply_r);
	}
	return refuses(decision);
}

static bool is_removed(const struct message *message, const struct recipient *recipient)
{
	return is_certain(settle(message, &recipient->match), ACTION_REJECT);
}

/*
 * What happens to the message as a whole. Only local mail still has recipients that are to be refused. One that is to
 * be deferred cannot be removed, which would lose the mail, so it defers the message.
 */
static struct decision decide_on_message(const struct message *message)
{
	struct decision whole = { 0 };
	bool any_left = false, all_exempt = true;

	for (size_t i = 0; i < message->recipient_count; i++) {
		const struct recipient *recipient = &message->recipients[i];
		struct decision own = settle(message, &recipient->match);

		if (is_removed(message, recipient))
			continue;
		if (defers(own))
			whole = stronger(whole, own);
		any_left = true;
		all_exempt &= recipient->exempt;
	}
	/* With nobody left, a bounce tells the sender more than silence would. */
	if (!any_left && message->recipient_count)
		return settle(message, &message->recipients[0].match);
	return all_exempt ? whole : stronger(settle(message, &message->sender_match), whole);
}

static struct decision decide_on_recipient(const struct message *message, const struct recipient *recipient,
					   struct decision whole)
{
	struct decision own = settle(message, &recipient->match);

	if (whole.match && whole.match->role == ROLE_RECIPIENT)
		return own.action == whole.action ? own : (struct decision){ 0 };
	return defers(whole) ? whole : stronger(whole, own);
}

/* Returns the reference of the first record that stands for the whole. */
static struct reference audit_recipients(struct message *message, struct decision whole, struct slice queue_id)
{
	struct reference first = { "" };

	for (size_t i = 0; i < message->recipient_count; i++) {
		struct decision decision = decide_on_recipient(message, &message->recipients[i], whole);

		if (decision.action == ACTION_ACCEPT)
			continue;
		struct reference reference = audit(message, decision.match, &message->recipients[i], queue_id);
		if (!first.text[0] && decision.match == whole.match)
			first = reference;
	}
	return first;
}

static bool list_removed(struct message *message)
{
	buf_clear(&message->scratch);
	for (size_t i = 0; i < message->recipient_count; i++) {
		if (is_removed(message, &message->recipients[i])) {
			buf_append_slice(&message->scratch, message_text(message, message->recipients[i].seen));
			buf_append_char(&message->scratch, '\0');
		}
	}
	return !message->scratch.failed;
}

enum fate message_end(struct message *message, struct slice queue_id, struct reply *reply_r, struct edits *edits_r)
{
	struct decision whole = decide_on_message(message);
	bool shadow = message->config->shadow;

	*edits_r = (struct edits){ 0 };
	if (whole.in_doubt || message->out_of_memory || !list_removed(message)) {
		reply_failure(reply_r);
		return shadow ? FATE_ACCEPT : FATE_REFUSE;
	}

	struct reference reference = audit_recipients(message, whole, queue_id);
	if (shadow)
		return FATE_ACCEPT;
	if (whole.action == ACTION_DISCARD)
		return FATE_DISCARD;
	if (whole.match && refuses(whole)) {
		word_refusal(message, whole.match, &reference, reply_r);
		return FATE_REFUSE;
	}

	edits_r->forged_tags = message->forged_tags;
	edits_r->removed = buf_slice(&message->scratch);
	edits_r->add_tag = whole.action == ACTION_TAG;
	edits_r->quarantine = whole.action == ACTION_QUARANTINE;
	if (whole.match)
		edits_r->tag = reply_tag(whole.match->list, reference.text);
	return FATE_ACCEPT;
}
