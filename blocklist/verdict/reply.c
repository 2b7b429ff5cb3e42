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

void reply_refusal(enum action action, enum role role, struct slice words, const char *reference, struct reply *reply_r)
{
	*reply_r = action == ACTION_REJECT ? (struct reply){ "550", "5.7.1" } : (struct reply){ "451", "4.7.1" };
	size_t len = words.len ? (size_t)snprintf(reply_r->text, sizeof(reply_r->text), "%.*s", SLICE_ARGS(words))
			       : (size_t)snprintf(reply_r->text, sizeof(reply_r->text), "%s is blocked",
						  role_type(role)->subject);

	if (reference && len < sizeof(reply_r->text))
		snprintf(reply_r->text + len, sizeof(reply_r->text) - len, " (ref %s)", reference);
}

void reply_failure(struct reply *reply_r)
{
	*reply_r = (struct reply){ "451", "4.3.0", "The block lists could not be checked; try again later" };
}

struct tag reply_tag(const char *list, const char *reference)
{
	struct tag tag;

	snprintf(tag.text, sizeof(tag.text), "listed; list=%s%s%s", list, reference ? "; ref=" : "",
		 reference ? reference : "");
	return tag;
}
