#include "blocklist/verdict/verdict.h"

#include "base/text.h"
#include "blocklist/verdict/reply.h"

bool verdict_is_unknown(const struct verdict *verdict)
{
	return verdict->failed_action > verdict->action || (verdict->allow_failed && verdict->action != ACTION_ALLOW);
}

bool verdict_in_doubt(const struct verdict *verdict)
{
	if (verdict->failed_action > verdict->action && verdict->failed_action >= ACTION_QUARANTINE)
		return true;
	return verdict->allow_failed && verdict->action >= ACTION_QUARANTINE && verdict->action != ACTION_ALLOW;
}

void verdict_append_text(struct buf *out, struct slice address, const struct verdict *verdict)
{
	text_escape(out, address);
	if (verdict_is_unknown(verdict)) {
		buf_append_string(out, "\terror\t-\t-\n");
	} else if (!verdict->list) {
		buf_append_string(out, "\taccept\t-\t-\n");
	} else {
		buf_printf(out, "\t%s\t%s\t", action_name(verdict->action), verdict->list->settings.name);
		text_escape(out, verdict->entry);
		buf_append_char(out, '\n');
	}
}

json_t *verdict_json(const struct verdict *verdict)
{
	return json_pack("{ss? ss? so so}", "action", verdict_is_unknown(verdict) ? NULL : action_name(verdict->action),
			 "list", verdict->list ? verdict->list->settings.name : NULL, "entry",
			 json_text_or_null(verdict->entry), "for", json_text_or_null(verdict->scope));
}

void verdict_append_entry(struct buf *out, const struct verdict *verdict)
{
	buf_printf(out, "the entry %.*s of the list %s%s%.*s", SLICE_ARGS(verdict->entry), verdict->list->settings.name,
		   verdict->scope.len ? ", for " : "", SLICE_ARGS(verdict->scope));
}

static void append_details(struct buf *out, const struct verdict *verdict)
{
	struct reply reply;

	buf_append_string(out, ", \"reply\": ");
	if (verdict->action == ACTION_REJECT || verdict->action == ACTION_TEMPFAIL) {
		reply_for_verdict(verdict, &reply);
		text_json(out, slice_of(reply_line(&reply).text));
	} else {
		buf_append_string(out, "null");
	}
	buf_append_string(out, ", \"for\": ");
	if (verdict->scope.len)
		text_json(out, verdict->scope);
	else
		buf_append_string(out, "null");
}

void verdict_append_json(struct buf *out, struct slice address, const struct verdict *verdict)
{
	buf_append_string(out, "{\"address\": ");
	text_json(out, address);
	if (verdict_is_unknown(verdict)) {
		buf_append_string(out, ", \"action\": \"error\", \"list\": null, \"entry\": null, \"reply\": null, "
				       "\"for\": null, \"error\": ");
		text_json(out, slice_of(verdict->failure));
	} else if (!verdict->list) {
		buf_append_string(
			out,
			", \"action\": \"accept\", \"list\": null, \"entry\": null, \"reply\": null, \"for\": null");
	} else {
		buf_printf(out, ", \"action\": \"%s\", \"list\": \"%s\", \"entry\": ", action_name(verdict->action),
			   verdict->list->settings.name);
		text_json(out, verdict->entry);
		append_details(out, verdict);
	}
	buf_append_string(out, "}\n");
}
