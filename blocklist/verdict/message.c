#include <stdlib.h>

#include "base/coding.h"
#include "blocklist/mail/header.h"
#include "blocklist/verdict/message_state.h"

int message_create(const struct verdict_sink *sink, struct message **message_r, struct error *err)
{
	struct message *message = calloc(1, sizeof(*message));

	if (!message)
		return error_no_memory(err);
	message->sink = *sink;
	if (judge_create(&message->judge, err) < 0) {
		free(message);
		return -1;
	}
	*message_r = message;
	return 0;
}

void message_destroy(struct message **message)
{
	struct message *old = *message;

	if (!old)
		return;
	judge_destroy(&old->judge);
	search_free(&old->search);
	buf_free(&old->scratch);
	buf_free(&old->mail_text);
	buf_free(&old->text);
	buf_free(&old->hits);
	buf_free(&old->header_text);
	buf_free(&old->header_ends);
	buf_free(&old->prepended);
	config_release(&old->config);
	free(old->recipients);
	free(old);
	*message = NULL;
}

static bool removes_tags(const struct view *view)
{
	return view->tags && !view->config->shadow;
}

bool message_needs_headers(const struct view *view)
{
	return (role_is(view->roles, TRAIT_IN_HEADER)) || view->tags;
}

/* What the message lacks from here on could change its fate, so it is deferred. */
static void run_out_of_memory(struct message *message)
{
	struct error err;

	error_fill(&err, ENOMEM, "out of memory");
	counters_failures(message->sink.counters, 1, &err);
	message->out_of_memory = true;
}

static struct span keep(struct message *message, struct slice text)
{
	struct span span = span_append(&message->text, text);

	if (message->text.failed && !message->out_of_memory)
		run_out_of_memory(message);
	return span;
}

static void keep_part(struct message *message, const struct view *view, enum part part, struct match *match_r)
{
	struct verdict verdict;
	struct reply reply;

	buf_clear(&message->scratch);
	judge_part(message->judge, part, &verdict, part == PART_SHADOW ? NULL : &message->scratch);
	*match_r = (struct match){ verdict.action,
				   verdict.role,
				   verdict.by_hand,
				   verdict.shadow,
				   verdict.rule.len > 0,
				   .failed_action = verdict.failed_action,
				   .allow_failed = verdict.allow_failed };
	if (!verdict.list)
		return;
	if (message->sink.discards_all && verdict.action == ACTION_DISCARD &&
	    (view->personal || role_is(verdict.role, TRAIT_RECIPIENT))) {
		match_r->action = verdict.action = ACTION_REJECT;
		verdict.rule.len = 0;
	}
	memcpy(match_r->list, verdict.list->settings.name, sizeof(match_r->list));
	match_r->entry = keep(message, verdict.entry);
	match_r->scope = keep(message, verdict.scope);
	match_r->header_address = keep(message, role_is(verdict.role, TRAIT_IN_HEADER) ? verdict.value : slice_of(""));
	match_r->headers = keep(message, buf_slice(&message->scratch));
	if (message->scratch.failed)
		run_out_of_memory(message);
	if (verdict.action == ACTION_REJECT || verdict.action == ACTION_TEMPFAIL) {
		reply_for_verdict(&verdict, &reply);
		match_r->reply =
			keep(message, slice_make(&reply, offsetof(struct reply, text) + strlen(reply.text) + 1));
	}
}

static void count_hit(void *context, const char *list, struct slice scope, struct slice entry)
{
	struct message *message = context;
	uint64_t sum =
		checksum(entry.data, entry.len, checksum(scope.data, scope.len, checksum(list, strlen(list), 0)));

	if (message->hits.len && memmem(message->hits.data, message->hits.len, &sum, sizeof(sum)))
		return;
	buf_append(&message->hits, &sum, sizeof(sum));
	message->sink.hit(message->sink.context, list, scope, entry);
}

/* Its texts move when the message keeps another. */
static struct envelope envelope_for(const struct message *message, const struct recipient *recipient)
{
	struct envelope mail = message->mail;

	mail.sender = message_text(message, message->sender_address);
	mail.recipient = message_text(message, recipient->address);
	mail.local |= !mail.client.len;
	return mail;
}

static void judge_recipient(struct message *message, const struct view *view, const struct envelope *mail,
			    struct recipient *recipient)
{
	counters_judge_mail(message->sink.counters, message->judge, view, mail, larger(mail->header_count, 1));
	if (message->sink.hit)
		judge_each_hit(message->judge, count_hit, message);
	keep_part(message, view, PART_SENDER, &recipient->sender);
	keep_part(message, view, PART_RECIPIENT, &recipient->own);
	keep_part(message, view, PART_SHADOW, &recipient->shadow);
}

static void forget_last_message(struct message *message, const struct view *view)
{
	/* Counting holders writes to a cache line that every connection shares. */
	if (message->config != view->config) {
		config_release(&message->config);
		message->config = config_hold(view->config);
	}
	buf_clear(&message->text);
	buf_clear(&message->hits);
	buf_clear(&message->header_text);
	buf_clear(&message->header_ends);
	message->out_of_memory = message->headers_unread = false;
	message->header_bytes = message->forged_tags = message->recipient_count = 0;
}

static bool checks_headers(const struct message *message, const struct view *view)
{
	bool allowed = message->anyone.sender.action == ACTION_ALLOW && !view->personal;
	const struct envelope mail = envelope_for(message, &message->anyone);

	for (const struct list *list = view->lists;
	     role_is(view->roles, TRAIT_IN_HEADER) && list < view->lists + view->list_count; list++)
		if (role_is(list->settings.roles, TRAIT_IN_HEADER) && !list_spares(list, view->config, &mail) &&
		    !(allowed && (list_exemptions(list, view->config) & EXEMPT_ALLOWED)))
			return true;
	return false;
}

static bool needs_later_steps(const struct message *message, const struct view *view)
{
	const struct match *match = &message->anyone.sender;

	return message->removes_tags || message->checks_headers || message->out_of_memory || view->personal ||
	       role_is(view->roles, TRAIT_RECIPIENT) ||
	       (match->action != ACTION_ACCEPT && match->action != ACTION_ALLOW) || match->failed_action ||
	       message->anyone.shadow.action;
}

enum fate message_begin(struct message *message, const struct view *view, const struct envelope *mail,
			struct slice parsed_sender)
{
	struct error err;

	forget_last_message(message, view);
	counters_message(message->sink.counters);
	message->mail = *mail;
	message->mail.sender = mail_path_bare(mail->sender);
	if (envelope_keep(&message->mail, &message->mail_text, &err) < 0)
		run_out_of_memory(message);
	message->removes_tags = removes_tags(view);
	message->sender_address = keep(message, mail_path_address(&(struct mail_path){ mail->sender, parsed_sender }));

	const struct envelope judged = envelope_for(message, &message->anyone);

	judge_recipient(message, view, &judged, &message->anyone);
	if (message->anyone.sender.action == ACTION_ALLOW)
		counters_verdict(message->sink.counters, message->anyone.sender.list, ACTION_ALLOW);
	message->checks_headers = checks_headers(message, view);
	return needs_later_steps(message, view) ? FATE_CONTINUE : FATE_ACCEPT;
}

enum fate message_recipient(struct message *message, const struct view *view, const struct mail_path *path,
			    struct slice queue_id, struct reply *reply_r)
{
	size_t text_before = message->text.len;
	struct recipient recipient = message->anyone;
	struct error err;
	int exempt = recipient_is_exempt(message->config, &message->search, mail_path_address(path), &err);

	recipient.exempt = exempt > 0;
	recipient.seen = keep(message, path->seen);
	recipient.address = keep(message, mail_path_address(path));
	if (view->personal || role_is(view->roles, TRAIT_RECIPIENT)) {
		const struct envelope mail = envelope_for(message, &recipient);

		judge_recipient(message, view, &mail, &recipient);
	}
	if (exempt < 0 || array_reserve(&message->recipients, &message->recipient_capacity,
					message->recipient_count + 1, sizeof(recipient), &err) < 0)
		run_out_of_memory(message);
	if (message->out_of_memory)
		return FATE_CONTINUE;

	/* Postfix takes a refusal of its local mail here for a broken milter, and keeps the message for ever. */
	if (!message->mail.local && message_refuses_at_once(message, &recipient, queue_id, reply_r)) {
		message->text.len = text_before;
		return message->config->shadow ? FATE_CONTINUE : FATE_REFUSE;
	}
	message->recipients[message->recipient_count++] = recipient;
	return FATE_CONTINUE;
}

/* Returns how many addresses it has. */
static size_t keep_addresses(struct message *message, struct slice value)
{
	size_t count = 0;

	for (; header_next_address(&value, &message->header_text); count++)
		buf_append(&message->header_ends, &message->header_text.len, sizeof(size_t));
	if (message->header_text.failed || message->header_ends.failed)
		run_out_of_memory(message);
	return count;
}

static void give_up_on_headers(struct message *message)
{
	struct error err;

	message->headers_unread = true;
	error_fill(&err, E2BIG,
		   "a From, Sender or Reply-To header has over %d addresses or %d bytes, or they have too many "
		   "together, in mail from <%.*s>",
		   MESSAGE_HEADER_ADDRESSES_MAX, MESSAGE_HEADER_MAX, SLICE_ARGS(message->mail.sender));
	counters_failures(message->sink.counters, 1, &err);
}

static bool names_senders(struct slice header)
{
	return slice_is_word(header, "from") || slice_is_word(header, "sender") || slice_is_word(header, "reply-to");
}

void message_header(struct message *message, const struct view *view, struct slice name, struct slice value)
{
	name = slice_trim(name);
	if (message->removes_tags && slice_is_word(name, "x-bloomgate"))
		message->forged_tags++;
	if (!message->checks_headers || !names_senders(name) || message->header_bytes > MESSAGE_HEADERS_MAX)
		return;

	message->header_bytes += value.len;
	if (message->header_bytes > MESSAGE_HEADERS_MAX ||
	    keep_addresses(message, value) > MESSAGE_HEADER_ADDRESSES_MAX || value.len > MESSAGE_HEADER_MAX)
		give_up_on_headers(message);
}

static void judge_with_headers(struct message *message, const struct view *view, const struct slice *addresses,
			       size_t count, struct recipient *recipient)
{
	struct envelope mail = envelope_for(message, recipient);

	mail.headers = addresses;
	mail.header_count = count;
	mail.headers_unread = message->headers_unread;
	judge_recipient(message, view, &mail, recipient);
}

/* The headers can change each recipient's verdict, but only scopes make them change it differently. */
static void judge_headers(struct message *message, const struct view *view)
{
	const size_t *ends = (const size_t *)message->header_ends.data;
	size_t count = message->header_ends.len / sizeof(*ends);
	struct slice *addresses = calloc(count + 1, sizeof(*addresses));

	if (!addresses) {
		run_out_of_memory(message);
		return;
	}
	for (size_t i = 0, start = 0; i < count; start = ends[i++])
		addresses[i] = span_in(&message->header_text, (struct span){ start, ends[i] - start });
	if (view->personal && count * message->recipient_count > MESSAGE_HEADER_LOOKUPS_MAX) {
		count = MESSAGE_HEADER_LOOKUPS_MAX / message->recipient_count;
		give_up_on_headers(message);
	}
	if (!view->personal)
		judge_with_headers(message, view, addresses, count, &message->anyone);
	for (struct recipient *recipient = message->recipients;
	     recipient < message->recipients + message->recipient_count; recipient++) {
		if (view->personal) {
			judge_with_headers(message, view, addresses, count, recipient);
			continue;
		}
		recipient->sender = message->anyone.sender;
		if (message->anyone.shadow.action > recipient->shadow.action)
			recipient->shadow = message->anyone.shadow;
	}
	free(addresses);
}

enum fate message_end(struct message *message, const struct view *view, struct slice queue_id, struct reply *reply_r,
		      struct modifications *modifications_r)
{
	if (message->recipient_count && !message->out_of_memory &&
	    (message->header_ends.len || message->headers_unread))
		judge_headers(message, view);
	return message_decide(message, queue_id, reply_r, modifications_r);
}
