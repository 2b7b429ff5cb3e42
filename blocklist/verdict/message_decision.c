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
	if (decision.action == ACTION_ALLOW)
		decision.action = ACTION_ACCEPT;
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

/* Of two that are as strong, the first by name. */
static struct decision stronger(struct decision a, struct decision b)
{
	if (strength(a) != strength(b) || !a.match || !b.match)
		return strength(b) > strength(a) ? b : a;
	if (a.action == ACTION_TAG && a.match->prepends != b.match->prepends)
		return a.match->prepends ? b : a;
	return strcmp(b.match->list, a.match->list) < 0 ? b : a;
}

static bool loses_mail(struct decision decision)
{
	return is_certain(decision, ACTION_REJECT) || is_certain(decision, ACTION_DISCARD);
}

static bool has_item(struct slice items, const char *item)
{
	for (; items.len; items = slice_skip(items, strlen(items.data) + 1))
		if (strcmp(items.data, item) == 0)
			return true;
	return false;
}

/* Once for each list and message. */
static void give_outcome(struct message *message, const char *list, struct audit_record *record,
			 const struct recipient *recipient, uint32_t count)
{
	if (!config_counts(message->config, list) || has_item(buf_slice(&message->counted), list))
		return;
	buf_append(&message->counted, list, strlen(list) + 1);
	record->mail.sender = message_text(message, message->sender_address);
	record->mail.recipient = message_text(message, recipient->address);
	if (!message->counted.failed)
		message->sink.outcome(message->sink.context,
				      &(struct outcome){ record, count, message->sink.instance });
}

/* With `because_of`, the match is another recipient's, and only its list is kept. */
static struct reference audit(struct message *message, const struct match *match, enum action action,
			      const struct recipient *recipient, struct slice queue_id, const char *because_of)
{
	struct address mailbox = judge_mailbox(message->config, message_text(message, recipient->address));
	struct audit_record record = {
		.action = action,
		.role = ROLE_ENVELOPE,
		.shadow = message->config->shadow || match->shadow,
		.mail = message->mail,
		.list = slice_of(match->list),
		.from = buf_slice(&message->first_from),
		.mailbox = slice_of(mailbox.text),
		.because_of = slice_of(because_of),
	};

	if (!because_of) {
		record.role = match->role;
		record.by_hand = match->by_hand;
		record.header_address = message_text(message, match->header_address);
		for (size_t i = 0; i < COUNT_OF(record.other_headers); i++)
			record.other_headers[i] = message_text(message, match->other_headers[i]);
		record.entry = message_text(message, match->entry);
		record.scope = message_text(message, match->scope);
	}
	record.mail.client_name = envelope_verified_name(&message->mail);
	record.mail.recipient = mail_path_bare(message_text(message, recipient->seen));
	record.mail.queue_id = queue_id;
	counters_verdict(message->sink.counters, match->list, action);
	record.id = message->sink.audit(message->sink.context, &record);
	if (!record.shadow && !because_of)
		give_outcome(message, match->list, &record, recipient, 1);
	return reference_format(record.id);
}

static void audit_shadow(struct message *message, const struct recipient *recipient, struct slice queue_id)
{
	const struct match *match = &recipient->shadow;

	if (match->action != ACTION_ACCEPT && (!recipient->exempt || role_is(match->role, TRAIT_FIRM)))
		audit(message, match, match->action, recipient, queue_id, NULL);
}

static void word_refusal(const struct message *message, const struct match *match, const struct reference *reference,
			 struct reply *reply_r)
{
	memcpy(reply_r, message_text(message, match->reply).data, match->reply.len);
	reply_add_reference(reply_r, reference->text);
}

bool message_refuses_at_once(struct message *message, const struct recipient *recipient, struct slice queue_id,
			     struct reply *reply_r)
{
	struct decision sender = settle(message, &recipient->sender), decision = settle(message, &recipient->own);

	if (!recipient->exempt && refuses(sender))
		decision = stronger(sender, decision);
	if (decision.in_doubt) {
		reply_failure(reply_r);
	} else if (refuses(decision)) {
		audit_shadow(message, recipient, queue_id);

		struct reference reference = audit(message, decision.match, decision.action, recipient, queue_id, NULL);

		word_refusal(message, decision.match, &reference, reply_r);
	}
	return refuses(decision);
}

/*
 * Marks the recipients that do not get the mail. Those who would lose it for its sender's sake are split off only if
 * the verdicts differ: where they agree, the verdict is the message's, and an exempt recipient shares it.
 */
static void mark_removed(struct message *message)
{
	enum action loss = ACTION_ACCEPT;
	bool differ = false;

	for (struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++) {
		struct decision sender = settle(message, &recipient->sender);

		recipient->removed = loses_mail(settle(message, &recipient->own));
		if (recipient->removed)
			continue;
		differ |= !loses_mail(sender) || (loss && loss != sender.action);
		loss = sender.action;
	}
	for (struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++)
		recipient->split_off = differ && !recipient->removed && !recipient->exempt &&
				       loses_mail(settle(message, &recipient->sender));
}

static bool stays(const struct recipient *recipient)
{
	return !recipient->removed && !recipient->split_off;
}

/* With nobody left, a bounce tells the sender more than silence would, if the recipients' own lists all ask for one. */
static struct decision decide_for_nobody(const struct message *message)
{
	struct decision first = settle(message, &message->recipients[0].own);

	for (size_t i = 0; i < message->recipient_count; i++)
		if (message->recipients[i].split_off || message->recipients[i].own.action != ACTION_REJECT)
			return (struct decision){ ACTION_DISCARD };
	return first;
}

/*
 * What happens to the message as a whole. A recipient that is to be deferred cannot be removed, which would lose the
 * mail, so it defers the message.
 */
static struct decision decide_on_message(const struct message *message)
{
	struct decision whole = { 0 };
	bool any_left = false;

	for (const struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++) {
		if (!stays(recipient))
			continue;
		any_left = true;
		if (!recipient->exempt)
			whole = stronger(whole, settle(message, &recipient->sender));
		whole = stronger(whole, settle(message, &recipient->own));
	}
	return any_left || !message->recipient_count ? whole : decide_for_nobody(message);
}

/* Whether the lists of senders have a say for this recipient. For an exempt one, only if another brings it about. */
static bool follows_sender(const struct message *message, const struct recipient *recipient, struct decision whole)
{
	return !recipient->exempt || (whole.match && !role_is(whole.match->role, TRAIT_FIRM) &&
				      settle(message, &recipient->sender).action == whole.action);
}

static struct decision decide_on_recipient(const struct message *message, const struct recipient *recipient,
					   struct decision whole)
{
	struct decision own = settle(message, &recipient->own);
	struct decision sender = follows_sender(message, recipient, whole) ? settle(message, &recipient->sender)
									   : (struct decision){ 0 };

	/* The mail will come again, so only what defers it has happened. */
	if (defers(whole))
		return sender.action == whole.action ? sender
		       : own.action == whole.action  ? own
						     : (struct decision){ 0 };
	if (recipient->split_off)
		return (struct decision){ ACTION_DISCARD, false, sender.match };
	if (recipient->removed)
		return loses_mail(whole) && whole.match && !role_is(whole.match->role, TRAIT_FIRM)
			       ? stronger(sender, own)
			       : own;
	return stronger(sender, own);
}

/* Returns the reference of the record that stands for the whole, and notes the first that calls for our header. */
static struct reference audit_recipients(struct message *message, struct decision whole, struct slice queue_id,
					 struct modifications *modifications)
{
	struct reference chosen = { "" };

	for (const struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++) {
		struct decision decision = decide_on_recipient(message, recipient, whole);

		audit_shadow(message, recipient, queue_id);
		if (decision.action == ACTION_ACCEPT || decision.in_doubt)
			continue;

		struct reference reference = audit(message, decision.match, decision.action, recipient, queue_id, NULL);

		if (decision.action == ACTION_TAG && !decision.match->prepends && !modifications->add_tag) {
			modifications->add_tag = true;
			modifications->tag = reply_tag(decision.match->list, reference.text);
		}
		if (!chosen.text[0] && whole.match && decision.action == whole.action &&
		    strcmp(decision.match->list, whole.match->list) == 0)
			chosen = reference;
	}
	return chosen;
}

/* What is done to the whole message also reaches those whose own verdict did not call for it. */
static void audit_bystanders(struct message *message, struct decision whole, struct slice queue_id, const char *cause)
{
	if (whole.action != ACTION_TAG && whole.action != ACTION_QUARANTINE && whole.action != ACTION_TEMPFAIL)
		return;
	for (const struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++)
		if ((stays(recipient) || defers(whole)) &&
		    decide_on_recipient(message, recipient, whole).action != whole.action)
			audit(message, whole.match, whole.action, recipient, queue_id, cause);
}

static void add_headers(struct message *message, const struct match *match)
{
	for (struct slice rest = message_text(message, match->headers); rest.len;
	     rest = slice_skip(rest, strlen(rest.data) + 1))
		if (!has_item(buf_slice(&message->prepended), rest.data))
			buf_append(&message->prepended, rest.data, strlen(rest.data) + 1);
}

/* Lists the recipients to remove in the scratch buffer, and the headers to add. */
static bool list_modifications(struct message *message)
{
	buf_clear(&message->scratch);
	buf_clear(&message->prepended);
	for (const struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++) {
		if (!stays(recipient)) {
			buf_append_slice(&message->scratch, message_text(message, recipient->seen));
			buf_append_char(&message->scratch, '\0');
			continue;
		}
		if (!recipient->exempt)
			add_headers(message, &recipient->sender);
		add_headers(message, &recipient->own);
	}
	return !message->scratch.failed && !message->prepended.failed;
}

static void count_sent(struct message *message, struct decision whole, struct slice queue_id)
{
	bool shadow = message->config->shadow;
	uint32_t count = 0;

	if (!message->mail.login.len || (!shadow && (refuses(whole) || whole.action == ACTION_DISCARD)))
		return;

	struct audit_record record = { .action = ACTION_LOG, .role = ROLE_LOGIN, .mail = message->mail };

	for (size_t i = 0; i < message->recipient_count; i++)
		count += shadow || stays(&message->recipients[i]);
	record.mail.queue_id = queue_id;
	if (count)
		give_outcome(message, "", &record, message->recipients, count);
}

enum fate message_decide(struct message *message, struct slice queue_id, struct reply *reply_r,
			 struct modifications *modifications_r)
{
	mark_removed(message);

	struct decision whole = decide_on_message(message);
	bool shadow = message->config->shadow;

	*modifications_r = (struct modifications){ 0 };
	if (whole.in_doubt || message->out_of_memory || !list_modifications(message)) {
		reply_failure(reply_r);
		return shadow ? FATE_ACCEPT : FATE_REFUSE;
	}

	struct modifications modifications = { message->forged_tags, .removed = buf_slice(&message->scratch),
					       .headers = buf_slice(&message->prepended) };
	struct reference reference = audit_recipients(message, whole, queue_id, &modifications);

	audit_bystanders(message, whole, queue_id, reference.text);
	count_sent(message, whole, queue_id);
	if (shadow)
		return FATE_ACCEPT;
	if (whole.action == ACTION_DISCARD)
		return FATE_DISCARD;
	if (whole.match && refuses(whole)) {
		word_refusal(message, whole.match, &reference, reply_r);
		return FATE_REFUSE;
	}

	modifications.quarantine = whole.action == ACTION_QUARANTINE;
	modifications.logged = whole.action == ACTION_LOG;
	if (whole.match && !modifications.add_tag)
		modifications.tag = reply_tag(whole.match->list, reference.text);
	*modifications_r = modifications;
	return FATE_ACCEPT;
}
