/* What a remedy tells a person, who may be reading a web page: no sentence names an option or a command. */
#include <stdarg.h>
#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/providers.h"
#include "blocklist/service/remedies/remedy.h"

PRINTF_LIKE(2, 3) static const char *say(struct remedy *remedy, const char *format, ...)
{
	char text[4 * ENTRY_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return arena_text(&remedy->arena, slice_of(text)).data;
}

static const char *name_entry(struct remedy *remedy, const struct verdict *verdict)
{
	AUTO(buf_free) struct buf text = { 0 };

	verdict_append_entry(&text, verdict);
	return say(remedy, "%s", buf_string(&text));
}

static const char *name_mail(struct remedy *remedy)
{
	const struct target *target = &remedy->target;

	return say(remedy, "Mail %s%.*s%s%.*s", target->entry.len ? "from " : "without a sender",
		   SLICE_ARGS(target->entry), target->scope.len ? " to " : "", SLICE_ARGS(target->scope));
}

static bool is_own(const struct target *target, const struct config *config)
{
	struct address address = address_under(target->entry);
	struct slice sender = slice_of(address.text);

	for (size_t i = 0; i < config->protect.count; i++)
		if (entry_matches(slice_of(config->protect.items[i]), sender))
			return true;
	return target->scope.len && (scope_holds(target->scope, sender) ||
				     scope_holds(target->scope, slice_of(judge_mailbox(config, sender).text)) ||
				     (target->is_domain && entry_matches(target->entry, target->scope)));
}

const char *remedy_objection(struct remedy *remedy, const struct view *view, const char *wide, const char **needs_r)
{
	const struct target *target = &remedy->target;
	bool is_shared = target->role == ROLE_ENVELOPE || target->is_domain;

	if (!target->entry.len)
		return "That mail has no sender's address that could be blocked.";
	if (!target->is_typed && is_own(target, view->config))
		return say(remedy,
			   "The mail claims to come from %s, which is one of your own. Spam often forges that, so it "
			   "was not blocked.",
			   target->entry.data);
	if (!remedy->step_count || request_flag(remedy->request, "allow_wide"))
		return NULL;
	if (scope_level(target->scope) == LEVEL_MAILBOX && !request_flag(remedy->request, "domain"))
		wide = NULL;
	if (!wide && is_shared && provider_covers(PROVIDER_SENDING_SERVICE, after_last(target->entry, '@')))
		wide = "the mail of many senders, who share that sending service";
	*needs_r = wide ? "allow_wide" : NULL;
	return wide ? say(remedy, "Blocking %s would stop %s.", target->entry.data, wide) : NULL;
}

static const char *explain_block(struct remedy *remedy, const struct view *view)
{
	const struct list list = view_find_or_default(view, remedy_block_list(remedy));
	const struct envelope *mail = &remedy->obstacle.probe->mail;
	const struct verdict *verdict = &remedy->obstacle.verdict;
	AUTO(search_free) struct search search = { 0 };
	const char *name = list.settings.name;
	struct error ignored;

	if (view->config->shadow)
		return "the whole site is in shadow mode";
	if (list_in_shadow(&list, view_now(view)))
		return say(remedy, "the list %s is %s", name, list.settings.shadow ? "in shadow mode" : "paused");
	if (list.settings.action < ACTION_QUARANTINE)
		return say(remedy, "mail that the list %s matches is only %s", name,
			   action_participle(list.settings.action));
	if (mail->recipient.len && recipient_is_exempt(view->config, &search, mail->recipient, &ignored) > 0)
		return say(remedy, "%.*s is exempt from blocks", SLICE_ARGS(mail->recipient));
	if (list_spares(&list, view->config, mail) == SPARES_WHOLLY)
		return say(remedy, "the list %s spares %.*s, as a trusted client or one that had logged in", name,
			   SLICE_ARGS(mail->client));
	if (verdict->action == ACTION_ALLOW)
		return say(remedy, "it is allowed by %s", name_entry(remedy, verdict));
	return say(remedy,
		   "the list %s does not apply to it: it is for other recipients, checks another part of the mail, or "
		   "passes over the recipient's own domain",
		   name);
}

const char *remedy_explain_obstacle(struct remedy *remedy, const struct view *view, const char **needs_r)
{
	const struct verdict *verdict = &remedy->obstacle.verdict;
	const char *cause = "";

	if (remedy->blocks)
		return say(remedy, "%s cannot be blocked, since %s.", name_mail(remedy), explain_block(remedy, view));
	if (role_is(verdict->role, TRAIT_RECIPIENT | TRAIT_ACCOUNT)) {
		cause = role_is(verdict->role, TRAIT_RECIPIENT) ? " That is about the recipient, and not the sender."
								: " That is about the login, and not the sender.";
	} else if (remedy->target.scope.len && list_is_mandatory(verdict->list, view->config)) {
		cause = " That list takes no exception for one mailbox or domain.";
	} else if (role_is(verdict->role, TRAIT_SENDER) && !verdict->wrapped && !remedy->target.is_domain &&
		   strcmp(address_lasting(verdict->value).text, address_of(verdict->value).text) != 0) {
		cause = " That list sees an address that may change with each mail, as a forwarder's does, so only its "
			"whole domain can be let through.";
		*needs_r = "domain";
	}
	return say(remedy, "%s cannot be let through, since it is %s by %s.%s", name_mail(remedy),
		   action_participle(verdict->action), name_entry(remedy, verdict), cause);
}

const char *remedy_explain_result(struct remedy *remedy)
{
	size_t tense = !remedy->step_count ? 0 : request_flag(remedy->request, "dry_run") ? 1 : 2;
	static const char *const passes[] = { "already passes", "would pass", "now passes" };
	static const char *const is[] = { "is already", "would be", "is now" };

	if (!remedy->blocks)
		return say(remedy, "%s %s.", name_mail(remedy), passes[tense]);
	return say(remedy, "%s %s %s.", name_mail(remedy), is[tense], action_participle(remedy->worst.verdict.action));
}

static json_t *with_note(json_t *notes, bool applies, const char *text)
{
	return applies ? json_then(notes, json_text(slice_of(text))) : notes;
}

json_t *remedy_notes(struct remedy *remedy)
{
	const struct verdict *verdict = &remedy->worst.verdict;
	const struct target *target = &remedy->target;
	json_t *notes =
		with_note(json_array(), remedy->header_in_doubt,
			  "The mail was stopped before its From header was seen. If that has another address of the "
			  "same domain, it may still be refused, unless the whole domain is let through.");

	if (verdict->action == ACTION_TAG)
		notes = with_note(notes, true, say(remedy, "It is still tagged, by %s.", name_entry(remedy, verdict)));
	return with_note(notes,
			 !remedy->step_count &&
				 (target->is_domain || (target->role == ROLE_CLIENT && has_char(target->entry, '/'))),
			 "Single senders or clients within it may have entries of their own, which still decide.");
}
