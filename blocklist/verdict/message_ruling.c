#include "blocklist/verdict/message_state.h"

/* A match under `on-error`. { 0 } does nothing. */
struct ruling {
	enum action action;
	bool in_doubt;
	const struct match *match;
};

static struct ruling settle(const struct message *message, const struct match *match)
{
	struct verdict verdict = { .action = match->action,
				   .failed_action = match->failed_action,
				   .allow_failed = match->allow_failed };
	struct ruling ruling = { .match = match };

	ruling.in_doubt = !reply_settle(&verdict, message->config, &ruling.action);
	return ruling;
}

static bool is_certain(struct ruling ruling, enum action action)
{
	return !ruling.in_doubt && ruling.action == action;
}

static bool defers(struct ruling ruling)
{
	return ruling.in_doubt || ruling.action == ACTION_TEMPFAIL;
}

static bool refuses(struct ruling ruling)
{
	return defers(ruling) || ruling.action == ACTION_REJECT;
}

/* A doubt ranks just above `tempfail`: it matters only to mail that could still be delivered. */
static unsigned strength(struct ruling ruling)
{
	return ruling.in_doubt ? 2 * ACTION_TEMPFAIL + 1 : 2 * ruling.action;
}

static struct ruling stronger(struct ruling a, struct ruling b)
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
	tally_verdict(message->outlet.tally, match->list, match->action);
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
	struct ruling sender = settle(message, &message->sender_match), ruling = settle(message, &recipient->match);

	if (!recipient->exempt && refuses(sender))
		ruling = stronger(sender, ruling);
	if (ruling.in_doubt) {
		reply_failure(reply_r);
	} else if (refuses(ruling)) {
		struct reference reference = audit(message, ruling.match, recipient, queue_id);

		word_refusal(message, ruling.match, &reference, reply_r);
	}
	return refuses(ruling);
}

static bool is_removed(const struct message *message, const struct recipient *recipient)
{
	return is_certain(settle(message, &recipient->match), ACTION_REJECT);
}

/*
 * What happens to the message as a whole. Only local mail still has recipients that are to be refused. One that is to
 * be deferred cannot be removed, which would lose the mail, so it defers the message.
 */
static struct ruling rule_on_message(const struct message *message)
{
	struct ruling whole = { 0 };
	bool any_left = false, all_exempt = true;

	for (size_t i = 0; i < message->recipient_count; i++) {
		const struct recipient *recipient = &message->recipients[i];
		struct ruling own = settle(message, &recipient->match);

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

static struct ruling rule_on_recipient(const struct message *message, const struct recipient *recipient,
				       struct ruling whole)
{
	struct ruling own = settle(message, &recipient->match);

	if (whole.match && whole.match->role == ROLE_RECIPIENT)
		return own.action == whole.action ? own : (struct ruling){ 0 };
	return defers(whole) ? whole : stronger(whole, own);
}

/* Returns the reference of the first record that stands for the whole. */
static struct reference audit_recipients(struct message *message, struct ruling whole, struct slice queue_id)
{
	struct reference first = { "" };

	for (size_t i = 0; i < message->recipient_count; i++) {
		struct ruling ruling = rule_on_recipient(message, &message->recipients[i], whole);

		if (ruling.action == ACTION_ACCEPT)
			continue;
		struct reference reference = audit(message, ruling.match, &message->recipients[i], queue_id);
		if (!first.text[0] && ruling.match == whole.match)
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
	struct ruling whole = rule_on_message(message);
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
