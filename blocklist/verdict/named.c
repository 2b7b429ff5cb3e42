#include "blocklist/verdict/named.h"

#include "base/log.h"
#include "base/words.h"
#include "blocklist/mail/local.h"

struct asking {
	const struct verdict_sink *sink;
	const struct view *view;
	const struct list *list;
	struct judge *judge;
	struct envelope mail;
	struct verdict verdict;
	struct buf *out;
	bool prepends_tag;
};

static bool stops(enum action action)
{
	return action >= ACTION_QUARANTINE && action <= ACTION_REJECT;
}

static bool in_shadow(const struct asking *asking)
{
	return asking->verdict.shadow || asking->view->config->shadow;
}

static void prove(struct asking *asking)
{
	asking->mail.spf = asking->sink->prove(asking->sink->context, asking->view->config, &asking->mail);
}

/* False if a lookup failed. An allow lifts only what stops mail, since mail may depend on the other actions. */
static bool judge(struct asking *asking)
{
	struct question question = { .only = asking->list, .with_shadow = !list_allows(asking->list) };
	struct verdict *verdict = &asking->verdict;

	counters_judge_mail(asking->sink->counters, asking->judge, asking->view, &question, &asking->mail, verdict);
	question.with_allows = stops(verdict->action) && !verdict->failure &&
			       (list_exemptions(asking->list, asking->view->config) & EXEMPT_ALLOWED);
	if (question.with_allows)
		counters_judge_mail(asking->sink->counters, asking->judge, asking->view, &question, &asking->mail,
				    verdict);
	if (verdict->turns_on_proof && !asking->view->config->shadow &&
	    !list_in_shadow(asking->list, env_now(asking->view->env))) {
		prove(asking);
		judge_prove(asking->judge, asking->mail.spf, verdict);
		if (asking->mail.spf == SPF_PASS)
			message_log_lift(asking->judge, &asking->mail);
	}
	judge_each_hit(asking->judge, asking->sink->hit, asking->sink->context);
	return !verdict->failure;
}

/* permit_auth_destination skips the later restrictions, and never relays. */
static const char *answer_for_allow(struct asking *asking)
{
	if (asking->verdict.action != ACTION_ALLOW)
		return "DUNNO";
	if (role_is(asking->verdict.role, TRAIT_SENDER) &&
	    !mail_is_taken_as_proved(asking->view->config, &asking->mail))
		prove(asking);
	if (asking->mail.spf == SPF_TEMPERROR)
		return "DEFER_IF_REJECT 4.4.3 " REPLY_AWAITS_PROOF;
	if (asking->mail.spf != SPF_UNASKED && asking->mail.spf != SPF_PASS)
		return "DUNNO";
	counters_verdict(asking->sink->counters, asking->list->settings.name, ACTION_ALLOW);
	return "permit_auth_destination";
}

static struct slice local_part(struct slice address)
{
	return slice_make(address.data, address.len - (has_char(address, '@') ? after_last(address, '@').len + 1 : 0));
}

/*
 * Postfix takes all%example.org@OUR.HOST for all@example.org, so DUNNO would let anyone past a class that guards that
 * address. Appends the restrictions at the end of the route, behind one that keeps them from relaying. This is for a
 * list that an import has told of Postfix's settings. False if a lookup failed.
 */
static bool guard_end_of_route(struct asking *asking, struct buf *guard)
{
	const struct list_config *settings = &asking->list->settings;
	const struct question question = { .only = asking->list, .with_shadow = true };
	AUTO(buf_free) struct buf end = { 0 };
	struct envelope mail = asking->mail;
	struct slice local, domain;
	struct verdict verdict;
	struct rule rule;

	if (!role_is(settings->roles, TRAIT_RECIPIENT) || !settings->postfix.myorigin ||
	    !local_follow_route(local_part(mail.recipient), ROUTE_HOPS_MAX, &local, &domain))
		return true;
	buf_printf(&end, "%.*s@%.*s", SLICE_ARGS(local), SLICE_ARGS(domain));
	mail.recipient = buf_slice(&end);
	counters_judge_mail(asking->sink->counters, asking->judge, asking->view, &question, &mail, &verdict);
	rule_parse_as_postfix(verdict.rule, &rule);
	if (rule.is_restriction && !verdict.cannot_permit)
		buf_printf(guard, "reject_unauth_destination, %.*s", SLICE_ARGS(verdict.rule));
	return !verdict.failure && !end.failed && !guard->failed;
}

/* Postfix ignores a table's OK for a routed recipient, but not a policy server's, which would relay the mail. */
static bool may_permit(const struct asking *asking)
{
	struct slice to = local_part(asking->mail.recipient);

	return !asking->verdict.cannot_permit && !(role_is(asking->verdict.role, TRAIT_RECIPIENT) &&
						   (has_char(to, '%') || has_char(to, '!') || has_char(to, '@')));
}

static struct reference audit(const struct asking *asking, const struct rule *rule)
{
	const struct verdict *verdict = &asking->verdict;
	struct address mailbox = judge_mailbox(asking->view->config, asking->mail.recipient);
	struct audit_record record = {
		.action = verdict->action,
		.role = verdict->role,
		.shadow = in_shadow(asking) && (stops(verdict->action) || !verdict->rule.len),
		.by_hand = verdict->by_hand,
		.mail = asking->mail,
		.list = slice_of(asking->list->settings.name),
		.entry = verdict->entry,
		.scope = verdict->scope,
		.mailbox = slice_of(mailbox.text),
	};

	record.mail.client_name = envelope_verified_name(&asking->mail);
	counters_verdict(asking->sink->counters, asking->list->settings.name, verdict->action);
	record.id = asking->sink->audit(asking->sink->context, &record);
	/* Only Postfix knows whether a class lets the mail in. */
	if (!in_shadow(asking) && !rule->is_restriction &&
	    config_counts(asking->view->config, asking->list->settings.name))
		asking->sink->outcome(asking->sink->context, &(struct outcome){ &record, 1, asking->sink->instance });
	return reference_format(record.id);
}

/* A group of a pattern brings the sender's own text into a rule. */
static void append_rule(struct buf *out, struct slice rule)
{
	for (size_t i = 0; i < rule.len; i++)
		buf_append_char(out, (char)((uint8_t)rule.data[i] < ' ' ? ' ' : rule.data[i]));
}

/* For an entry that has no action of its own. */
static void append_usual(const struct asking *asking, const char *reference)
{
	static const char *const words[] = { [ACTION_LOG] = "WARN",
					     [ACTION_TAG] = ("PREPEND " TAG_HEADER ":"),
					     [ACTION_QUARANTINE] = "HOLD",
					     [ACTION_DISCARD] = "DISCARD" };
	enum action action = asking->verdict.action;
	struct reply reply;

	if (action != ACTION_REJECT && action != ACTION_TEMPFAIL) {
		buf_printf(asking->out, "%s %s", words[action], reply_tag(asking->list->settings.name, reference).text);
		return;
	}
	reply_for_verdict(&asking->verdict, &reply);
	reply_add_reference(&reply, reference);
	buf_append_string(asking->out, reply_line(&reply).text);
}

/* Returns NULL if it has appended the answer. */
static const char *answer(struct asking *asking)
{
	struct verdict *verdict = &asking->verdict;
	struct rule rule;

	if (verdict->action == ACTION_ALLOW ||
	    (verdict->action == ACTION_ACCEPT && !judge_find_ok(asking->judge, verdict)))
		return "DUNNO";
	/* Postfix would drop the mail for the other recipients too, which only the site's own table may ask for. */
	if (verdict->action == ACTION_DISCARD &&
	    (verdict->scope.len || (role_is(verdict->role, TRAIT_RECIPIENT) && !verdict->rule.len))) {
		verdict->action = ACTION_REJECT;
		verdict->rule.len = 0;
	}
	if (verdict->awaits_proof)
		verdict->rule.len = 0;
	rule_parse_as_postfix(verdict->rule, &rule);
	if (verdict->rule.len && (rule.is_ok || rule.is_restriction) && !may_permit(asking))
		return "DUNNO";
	if (rule.is_ok && asking->list->settings.reverse_name) {
		log_warning("policy",
			    "the list %s says OK for a client's unverified name, which Postfix forbids; use DUNNO",
			    asking->list->settings.name);
		/* Postfix defers for a restriction that it does not know, and warn_if_reject cannot soften that. */
		return "forbidden_ok_for_an_unverified_name";
	}

	struct reference reference = { "" };

	if (verdict->action != ACTION_ACCEPT)
		reference = audit(asking, &rule);
	if (in_shadow(asking) && (stops(verdict->action) || !verdict->rule.len))
		return "DUNNO";
	if (!verdict->rule.len) {
		asking->prepends_tag = verdict->action == ACTION_TAG;
		append_usual(asking, reference.text);
		return NULL;
	}
	append_rule(asking->out, verdict->rule);
	if (verdict->action == ACTION_REJECT || verdict->action == ACTION_TEMPFAIL)
		buf_printf(asking->out, "%s (ref %s)", rule.text.len ? "" : " Access denied", reference.text);
	return NULL;
}

static const char *find_and_answer(struct asking *asking, const struct named_request *request)
{
	char name[LIST_NAME_MAX + 1];
	const struct list *list = slice_copy(request->list, name, sizeof(name)) ? view_find(asking->view, name) : NULL;
	AUTO(buf_free) struct buf guard = { 0 };
	struct error err;

	if (!list && list_is_built_in(request->list))
		return "DUNNO";
	if (!list || (list->settings.by_name && list->settings.source && !list->note.current.id)) {
		log_error("policy",
			  list ? "mail is deferred until the list %s is loaded; run bloomgate update"
			       : "mail is deferred, since policy_context names the list %s, and there is none",
			  name);
		return RULE_MISCONFIGURED;
	}
	if (!request->has_sender && role_is(list->settings.roles, TRAIT_SENDER))
		return "DUNNO";
	if (list->settings.reverse_name)
		asking->mail.client_name = request->reverse_name;
	asking->list = list;
	if (judge_create(&asking->judge, &err) < 0)
		counters_failures(asking->sink->counters, 1, &err);
	if (!asking->judge || !guard_end_of_route(asking, &guard) || !judge(asking))
		return "451 4.3.0 " REPLY_FAILED;
	if (guard.len && !stops(asking->verdict.action)) {
		append_rule(asking->out, buf_slice(&guard));
		return NULL;
	}
	return list_allows(list) ? answer_for_allow(asking) : answer(asking);
}

bool named_answer(const struct verdict_sink *sink, const struct view *view, const struct named_request *request,
		  struct buf *out)
{
	struct asking asking = { sink, view, .mail = request->mail, .out = out };
	const char *fixed = find_and_answer(&asking, request);

	if (fixed)
		buf_append_string(out, fixed);
	judge_destroy(&asking.judge);
	return asking.prepends_tag;
}
