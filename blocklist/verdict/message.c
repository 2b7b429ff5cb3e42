#include <stdlib.h>

#include "base/coding.h"
#include "base/log.h"
#include "blocklist/mail/header.h"
#include "blocklist/state/audit/log_line.h"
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

	struct buf *bufs[] = { &old->scratch,      &old->mail_text,      &old->text,       &old->hits,
			       &old->counted,      &old->prepended,      &old->first_from, &old->headers.text,
			       &old->headers.ends, &old->headers.slices, &old->from.text,  &old->from.ends,
			       &old->from.slices };

	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_free(bufs[i]);
	config_release(&old->config);
	free(old->recipients);
	free(old);
	*message = NULL;
}

static bool removes_tags(const struct view *view)
{
	return view->tags && !view->config->shadow;
}

enum spf_result message_spf(const struct message *message)
{
	return message->mail.spf;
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

/* Whether the same mail may escape that block on its way to another recipient. */
static bool may_spare_others(const struct view *view, const struct verdict *verdict)
{
	bool heeds_allows = list_exemptions(verdict->list, view->config) & EXEMPT_ALLOWED;

	for (const struct list *list = verdict->list; list; list = list->before)
		if (list_has_scopes(list) || role_is(list->settings.roles, TRAIT_RECIPIENT))
			return true;
	for (const struct list *list = view->lists; heeds_allows && list < view->lists + view->list_count; list++)
		if (list_allows(list) && list_has_scopes(list) && !list->settings.by_name)
			return true;
	return false;
}

static void keep_part(struct message *message, const struct view *view, enum part part, struct match *match_r)
{
	struct verdict verdict;
	struct reply reply;
	struct slice others[OTHER_HEADERS_MAX];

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
	if (message->sink.discards_all && verdict.action == ACTION_DISCARD && may_spare_others(view, &verdict)) {
		match_r->action = verdict.action = ACTION_REJECT;
		verdict.rule.len = 0;
	}
	memcpy(match_r->list, verdict.list->settings.name, sizeof(match_r->list));
	match_r->entry = keep(message, verdict.entry);
	match_r->scope = keep(message, verdict.scope);
	match_r->header_address = keep(message, role_is(verdict.role, TRAIT_IN_HEADER) ? verdict.value : slice_of(""));
	judge_other_headers(message->judge, buf_slice(&message->first_from),
			    message_text(message, match_r->header_address), others);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		match_r->other_headers[i] = keep(message, others[i]);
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

static void count_allow(struct message *message, const char *list)
{
	if (!message->allow_counted)
		counters_verdict(message->sink.counters, list, ACTION_ALLOW);
	message->allow_counted = true;
}

const struct list *message_log_lift(struct judge *judge, const struct envelope *mail)
{
	AUTO(buf_free) struct buf fields = { 0 };
	struct verdict block, allow;

	if (judge_conflict(judge, &block, &allow) == LIFT_NO_ALLOW)
		return NULL;

	const struct {
		const char *key;
		struct slice value;
	} facts[] = {
		{ "spf", slice_of("pass") },      { "allow_list", slice_of(allow.list->settings.name) },
		{ "allow_entry", allow.entry },   { "list", slice_of(block.list->settings.name) },
		{ "entry", block.entry },         { "matched", slice_of(role_type(block.role)->name) },
		{ "client", mail->client },       { "sender", mail->sender },
		{ "recipient", mail->recipient },
	};

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		audit_log_field(&fields, facts[i].key, facts[i].value);
	log_fields("info", "block-lifted", buf_slice(&fields));
	return allow.list;
}

/* Keeps what the judge has just found. SPF is asked once for a message, and only for a real recipient. */
static void keep_verdict(struct message *message, const struct view *view, const struct envelope *mail,
			 struct verdict verdict, struct recipient *recipient)
{
	if (verdict.turns_on_proof && recipient != &message->anyone) {
		if (!message->mail.spf) {
			message->mail.spf = message->sink.prove(message->sink.context, message->config, mail);
			judge_prove(message->judge, message->mail.spf, &verdict);
		}
		const struct list *allow = message->mail.spf == SPF_PASS && !recipient->proof_logged
						   ? message_log_lift(message->judge, mail)
						   : NULL;

		if (allow)
			count_allow(message, allow->settings.name);
		recipient->proof_logged = true;
	}
	recipient->turns_on_proof = verdict.turns_on_proof;
	if (message->sink.hit)
		judge_each_hit(message->judge, count_hit, message);
	keep_part(message, view, PART_SENDER, &recipient->sender);
	keep_part(message, view, PART_FIRM, &recipient->own);
	keep_part(message, view, PART_SHADOW, &recipient->shadow);
}

static void judge_recipient(struct message *message, const struct view *view, struct recipient *recipient)
{
	const struct envelope mail = envelope_for(message, recipient);
	struct verdict verdict;

	counters_judge_mail(message->sink.counters, message->judge, view, &(struct question){ 0 }, &mail, &verdict);
	keep_verdict(message, view, &mail, verdict, recipient);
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
	buf_clear(&message->counted);
	buf_clear(&message->first_from);
	message->out_of_memory = message->allow_counted = false;
	message->forged_tags = message->recipient_count = 0;
}

static bool does_anything(const struct match *match)
{
	return (match->action != ACTION_ACCEPT && match->action != ACTION_ALLOW) || match->failed_action;
}

/* An allow in a header matters only where something else has matched. */
static void begin_headers(struct message *message, const struct view *view, enum role role, struct header_set *set)
{
	const struct envelope mail = envelope_for(message, &message->anyone);
	bool may_be_blocked = view->personal || does_anything(&message->anyone.sender) || message->headers.wanted;

	buf_clear(&set->text);
	buf_clear(&set->ends);
	set->wanted = set->unread = false;
	set->bytes = 0;
	for (const struct list *list = view->lists;
	     (view->roles & role) && !set->wanted && list < view->lists + view->list_count; list++)
		set->wanted = (list->settings.roles & role) && !list->settings.by_name &&
			      (may_be_blocked || !list_allows(list)) &&
			      list_spares(list, view->config, &mail) != SPARES_WHOLLY;
}

static bool needs_later_steps(const struct message *message, const struct view *view)
{
	const struct recipient *anyone = &message->anyone;

	return message->removes_tags || message->headers.wanted || message->from.wanted || message->out_of_memory ||
	       view->personal || role_is(view->roles, TRAIT_RECIPIENT) || does_anything(&anyone->sender) ||
	       does_anything(&anyone->own) || anyone->shadow.action || anyone->turns_on_proof ||
	       (message->mail.login.len && config_counts(view->config, ""));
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
	judge_recipient(message, view, &message->anyone);
	if (message->anyone.sender.action == ACTION_ALLOW && !message->anyone.turns_on_proof)
		count_allow(message, message->anyone.sender.list);
	begin_headers(message, view, ROLE_HEADERS, &message->headers);
	begin_headers(message, view, ROLE_FROM, &message->from);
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
	if (view->personal || role_is(view->roles, TRAIT_RECIPIENT) || recipient.turns_on_proof)
		judge_recipient(message, view, &recipient);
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

static void give_up_on_headers(struct message *message, struct header_set *set)
{
	struct error err;

	set->unread = true;
	error_fill(&err, E2BIG,
		   "a From, Sender or Reply-To header has over %d addresses or %d bytes, or they have too many "
		   "together, in mail from <%.*s>",
		   MESSAGE_HEADER_ADDRESSES_MAX, MESSAGE_HEADER_MAX, SLICE_ARGS(message->mail.sender));
	counters_failures(message->sink.counters, 1, &err);
}

static void read_addresses(struct message *message, struct slice value, struct header_set *set)
{
	size_t count = 0;

	if (!set->wanted || set->bytes > MESSAGE_HEADERS_MAX)
		return;
	set->bytes += value.len;
	for (struct slice rest = value;
	     set->bytes <= MESSAGE_HEADERS_MAX && !set->text.failed && header_next_address(&rest, &set->text); count++)
		buf_append(&set->ends, &set->text.len, sizeof(size_t));
	if (set->text.failed || set->ends.failed)
		run_out_of_memory(message);
	if (set->bytes > MESSAGE_HEADERS_MAX || count > MESSAGE_HEADER_ADDRESSES_MAX || value.len > MESSAGE_HEADER_MAX)
		give_up_on_headers(message, set);
}

void message_header(struct message *message, const struct view *view, struct slice name, struct slice value)
{
	name = slice_trim(name);
	message->forged_tags += message->removes_tags && slice_is_word(name, "x-bloomgate");
	message->mail.is_list_post |= slice_is_word(name, "list-post");
	if (slice_is_word(name, "from")) {
		struct slice start = slice_make(value.data, smaller(value.len, MAILBOX_WRITTEN_MAX));

		if (!message->first_from.len)
			header_next_address(&start, &message->first_from);
		read_addresses(message, value, &message->from);
	}
	if (slice_is_word(name, "from") || slice_is_word(name, "sender") || slice_is_word(name, "reply-to"))
		read_addresses(message, value, &message->headers);
}

/* As many of them as can be judged that many times. */
static struct header_addresses addresses_of(struct message *message, struct header_set *set, size_t times)
{
	const size_t *ends = (const size_t *)set->ends.data;
	size_t count = set->ends.len / sizeof(*ends);

	if (count * times > MESSAGE_HEADER_LOOKUPS_MAX) {
		count = MESSAGE_HEADER_LOOKUPS_MAX / times;
		give_up_on_headers(message, set);
	}
	buf_clear(&set->slices);
	for (size_t i = 0, start = 0; i < count; start = ends[i++])
		buf_append(&set->slices, &(struct slice){ set->text.data + start, ends[i] - start },
			   sizeof(struct slice));
	if (set->slices.failed)
		run_out_of_memory(message);
	return (struct header_addresses){ (const struct slice *)set->slices.data,
					  set->slices.len / sizeof(struct slice), set->unread };
}

/* False if the headers may change each recipient's verdict differently. */
static bool judge_headers_once(struct message *message, const struct view *view)
{
	struct recipient *anyone = &message->anyone;
	struct verdict verdict;

	message->mail.headers = addresses_of(message, &message->headers, 1);
	message->mail.from = addresses_of(message, &message->from, 1);

	const struct envelope mail = envelope_for(message, anyone);

	counters_judge_mail(message->sink.counters, message->judge, view, &(struct question){ 0 }, &mail, &verdict);
	if (judge_minds_recipient(message->judge))
		return false;
	keep_verdict(message, view, &mail, verdict, anyone);
	for (size_t i = 0; i < message->recipient_count; i++) {
		message->recipients[i].sender = anyone->sender;
		if (anyone->shadow.action > message->recipients[i].shadow.action)
			message->recipients[i].shadow = anyone->shadow;
	}
	return true;
}

static void judge_headers(struct message *message, const struct view *view)
{
	if (!view->personal && judge_headers_once(message, view))
		return;
	message->mail.headers = addresses_of(message, &message->headers, message->recipient_count);
	message->mail.from = addresses_of(message, &message->from, message->recipient_count);
	for (size_t i = 0; i < message->recipient_count; i++)
		judge_recipient(message, view, &message->recipients[i]);
}

enum fate message_end(struct message *message, const struct view *view, struct slice queue_id, struct reply *reply_r,
		      struct modifications *modifications_r)
{
	if (message->recipient_count && !message->out_of_memory &&
	    (message->headers.ends.len || message->headers.unread || message->from.ends.len || message->from.unread))
		judge_headers(message, view);
	return message_decide(message, queue_id, reply_r, modifications_r);
}
