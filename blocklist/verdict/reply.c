#include "blocklist/verdict/reply.h"

#include <stdio.h>

bool reply_settle(const struct verdict *verdict, const struct config *config, enum action *action_r)
{
	*action_r = verdict->action;
	if (!verdict_in_doubt(verdict))
		return true;
	if (!config->accept_on_error)
		return false;
	/* The sender may be on the allow list that failed, so to stop the mail would be a guess. */
	if (verdict->allow_failed && verdict->action >= ACTION_QUARANTINE)
		*action_r = ACTION_ACCEPT;
	return true;
}

void reply_for_verdict(const struct verdict *verdict, struct reply *reply_r)
{
	struct slice message = slice_of(verdict->list->settings.message);
	struct rule rule = { 0 };

	if (verdict->awaits_proof) {
		*reply_r = (struct reply){ "451", "4.4.3", REPLY_AWAITS_PROOF };
		return;
	}
	/* A list's message may start with codes of its own. They count if they agree with what the list does. */
	if (!verdict->rule.len || rule_parse(verdict->rule, &rule) || !rule.text.len) {
		struct rule own;
		bool has_code = !rule_parse(message, &own) && own.code[0] && ascii_is_digit(message.data[0]);

		if (has_code && !rule.code[0] && own.action == verdict->action)
			rule = own;
		rule.text = has_code ? own.text : message;
	}
	*reply_r =
		verdict->action == ACTION_REJECT ? (struct reply){ "550", "5.7.1" } : (struct reply){ "451", "4.7.1" };
	if (rule.action == verdict->action && rule.code[0])
		memcpy(reply_r->code, rule.code, sizeof(rule.code));
	if (rule.action == verdict->action && rule.status[0])
		memcpy(reply_r->status, rule.status, sizeof(rule.status));
	if (rule.text.len)
		slice_copy(rule.text, reply_r->text, sizeof(reply_r->text));
	else
		snprintf(reply_r->text, sizeof(reply_r->text), "%s is blocked", role_type(verdict->role)->subject);
}

void reply_add_reference(struct reply *reply, const char *reference)
{
	size_t len = strlen(reply->text);

	snprintf(reply->text + len, sizeof(reply->text) - len, " (ref %s)", reference);
}

struct reply_line reply_line(const struct reply *reply)
{
	struct reply_line line;

	snprintf(line.text, sizeof(line.text), "%s %s %s", reply->code, reply->status, reply->text);
	return line;
}

void reply_failure(struct reply *reply_r)
{
	*reply_r = (struct reply){ "451", "4.3.0", REPLY_FAILED };
}

struct tag reply_tag(const char *list, const char *reference)
{
	struct tag tag;

	snprintf(tag.text, sizeof(tag.text), "listed; list=%s%s%s", list, reference ? "; ref=" : "",
		 reference ? reference : "");
	return tag;
}
