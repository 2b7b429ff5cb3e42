#include <stdlib.h>

#include "blocklist/address/header.h"
#include "blocklist/verdict/message_state.h"

#define HEADER_BATCH 32

int message_create(const struct message_outlet *outlet, struct message **message_r, struct error *err)
{
	struct message *message = calloc(1, sizeof(*message));

	if (!message)
		return error_no_memory(err);
	message->outlet = *outlet;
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
	buf_free(&old->text);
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
	return (view->roles & ROLE_HEADERS) || view->tags;
}

/* What the message lacks from here on could change its fate, so it is deferred. */
static void run_out_of_memory(struct message *message)
{
	struct error err;

	error_fill(&err, ENOMEM, "out of memory");
	counters_failures(message->outlet.counters, 1, &err);
	message->out_of_memory = true;
}

static struct span keep(struct message *message, struct slice text)
{
	struct span span = { message->text.len, text.len };

	buf_append_slice(&message->text, text);
	if (!message->text.failed)
		return span;
	run_out_of_memory(message);
	return (struct span){ 0 };
}

static void merge(struct message *message, struct match *match, const struct verdict *verdict, enum role role,
		  struct slice address)
{
	if (verdict->failed_action > match->failed_action)
		match->failed_action = verdict->failed_action;
	match->allow_failed |= verdict->allow_failed;
	if (!verdict->list || !match_yields_to(match, verdict->action, verdict->list->settings.name))
		return;

	match->action = verdict->action;
	match->role = role;
	match->by_hand = verdict->by_hand;
	memcpy(match->list, verdict->list->settings.name, sizeof(match->list));
	match->entry = keep(message, verdict->entry);
	match->words = keep(message, slice_of(verdict->list->settings.message));
	match->header_address = keep(message, role == ROLE_HEADERS ? address : slice_of(""));
}

static void judge_path(struct message *message, const struct view *view, enum role role, const struct mail_path *path,
		       struct match *match)
{
	struct slice address = mail_path_address(path);
	struct verdict verdict;

	if (role_type(role)->is_exempted && !message->checks_sender)
		return;
	counters_judge(message->outlet.counters, message->judge, view, role, &address, 1, &verdict);
	merge(message, match, &verdict, role, address);
}

static void forget_last_message(struct message *message, const struct view *view)
{
	/* Counting holders writes to a cache line that every connection shares. */
	if (message->config != view->config) {
		config_release(&message->config);
		message->config = config_hold(view->config);
	}
	buf_clear(&message->text);
	message->sender_match = (struct match){ 0 };
	message->out_of_memory = false;
	message->header_bytes = message->forged_tags = message->recipient_count = 0;
}

static bool needs_later_steps(const struct message *message, const struct view *view)
{
	const struct match *match = &message->sender_match;

	if (message->removes_tags || (view->roles & ROLE_RECIPIENT))
		return true;
	return message->checks_sender && (match->action != ACTION_ACCEPT || match->failed_action != ACTION_ACCEPT ||
					  (view->roles & ROLE_HEADERS));
}

enum fate message_begin(struct message *message, const struct view *view, const union mail_client *client,
			bool authenticated, const struct mail_path *sender)
{
	const struct config *config = view->config;
	bool trusted = client->any.sa_family != AF_UNSPEC && networks_contain(&config->trusted_networks, &client->any);

	forget_last_message(message, view);
	counters_message(message->outlet.counters);
	message->client = *client;
	message->local = envelope_is_local(client, sender);
	message->removes_tags = removes_tags(view);
	message->checks_sender = !trusted && !(authenticated && config->exempt_authenticated);
	message->sender = keep(message, mail_path_bare(sender->seen));

	judge_path(message, view, ROLE_ENVELOPE, sender, &message->sender_match);
	if (message->sender_match.action == ACTION_ALLOW) {
		counters_verdict(message->outlet.counters, message->sender_match.list, ACTION_ALLOW);
		message->sender_match = (struct match){ 0 };
		message->checks_sender = false;
	}
	return needs_later_steps(message, view) ? FATE_CONTINUE : FATE_ACCEPT;
}

enum fate message_recipient(struct message *message, const struct view *view, const struct mail_path *path,
			    struct slice queue_id, struct reply *reply_r)
{
	size_t text_before = message->text.len;
	struct recipient recipient = { .seen = keep(message, path->seen) };
	struct error err;
	int exempt = envelope_exempts(message->config, &message->search, path, &err);

	recipient.exempt = exempt > 0;
	if (view->roles & ROLE_RECIPIENT)
		judge_path(message, view, ROLE_RECIPIENT, path, &recipient.match);
	if (exempt < 0 || array_reserve(&message->recipients, &message->recipient_capacity,
					message->recipient_count + 1, sizeof(recipient), &err) < 0)
		run_out_of_memory(message);
	if (message->out_of_memory)
		return FATE_CONTINUE;

	/* Postfix takes a refusal of its local mail here for a broken milter, and keeps the message for ever. */
	if (!message->local && message_refuses_at_once(message, &recipient, queue_id, reply_r)) {
		message->text.len = text_before;
		return message->config->shadow ? FATE_CONTINUE : FATE_REFUSE;
	}
	message->recipients[message->recipient_count++] = recipient;
	return FATE_CONTINUE;
}

/* Takes some addresses off the header's value, into the scratch buffer. */
static size_t take_addresses(struct message *message, struct slice *value, struct slice addresses_r[HEADER_BATCH])
{
	size_t ends[HEADER_BATCH + 1] = { 0 }, count = 0;

	buf_clear(&message->scratch);
	while (count < HEADER_BATCH && header_next_address(value, &message->scratch))
		ends[++count] = message->scratch.len;
	if (message->scratch.failed) {
		run_out_of_memory(message);
		return 0;
	}
	for (size_t i = 0; i < count; i++)
		addresses_r[i] = slice_make(buf_slice(&message->scratch).data + ends[i], ends[i + 1] - ends[i]);
	return count;
}

/* Returns how many addresses it has. */
static size_t judge_header(struct message *message, const struct view *view, struct slice value)
{
	struct slice addresses[HEADER_BATCH];
	struct verdict verdicts[HEADER_BATCH];
	size_t count, total = 0;

	for (; (count = take_addresses(message, &value, addresses)); total += count) {
		counters_judge(message->outlet.counters, message->judge, view, ROLE_HEADERS, addresses, count,
			       verdicts);
		for (size_t i = 0; i < count; i++)
			merge(message, &message->sender_match, &verdicts[i], ROLE_HEADERS, addresses[i]);
	}
	return total;
}

/* What went unread may be on any list that checks headers. */
static void fail_header_lists(struct message *message, const struct view *view)
{
	struct error err;

	for (size_t i = 0; i < view->list_count; i++) {
		const struct list_config *list = &view->lists[i].settings;

		if ((list->roles & ROLE_HEADERS) && list->action != ACTION_ALLOW &&
		    list->action > message->sender_match.failed_action)
			message->sender_match.failed_action = list->action;
	}
	error_fill(&err, E2BIG,
		   "a From, Sender or Reply-To header has over %d addresses or %d bytes, or they have over %d bytes "
		   "together, in mail from <%.*s>",
		   MESSAGE_HEADER_ADDRESSES_MAX, MESSAGE_HEADER_MAX, MESSAGE_HEADERS_MAX,
		   SLICE_ARGS(message_text(message, message->sender)));
	counters_failures(message->outlet.counters, 1, &err);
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
	if (!message->checks_sender || !(view->roles & ROLE_HEADERS) || !names_senders(name) ||
	    message->header_bytes > MESSAGE_HEADERS_MAX)
		return;

	message->header_bytes += value.len;
	if (message->header_bytes > MESSAGE_HEADERS_MAX ||
	    judge_header(message, view, value) > MESSAGE_HEADER_ADDRESSES_MAX || value.len > MESSAGE_HEADER_MAX)
		fail_header_lists(message, view);
}
