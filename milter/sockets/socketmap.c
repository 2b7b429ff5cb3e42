#include <stdarg.h>
#include <stdio.h>

#include "blocklist/service/service.h"
#include "blocklist/verdict/reply.h"
#include "milter/sockets/protocols.h"
#include "milter/sockets/request.h"

static void PRINTF_LIKE(2, 3) append_netstring(struct buf *output, const char *format, ...)
{
	char text[sizeof(struct reply) + 64];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	buf_printf(output, "%zu:%s,", strlen(text), text);
}

/* The access-map action is never OK, which in the wrong restriction list would open a relay. */
static void append_action(struct buf *output, const struct verdict *verdict)
{
	enum action action = verdict->action;
	struct tag tag = reply_tag(verdict->list->settings.name, NULL);
	struct reply reply;

	if (action == ACTION_REJECT || action == ACTION_TEMPFAIL) {
		reply_for_verdict(verdict, &reply);
		append_netstring(output, "OK %s", reply_line(&reply).text);
	} else if (verdict->rule.len) {
		append_netstring(output, "OK %.*s", SLICE_ARGS(verdict->rule));
	} else if (action == ACTION_TAG) {
		append_netstring(output, "OK PREPEND " TAG_HEADER ": %s", tag.text);
	} else {
		const char *word = action == ACTION_DISCARD ? "DISCARD" : action == ACTION_QUARANTINE ? "HOLD" : "WARN";

		append_netstring(output, "OK %s %s", word, tag.text);
	}
}

static void look_up(struct service *service, enum role role, struct slice address, struct buf *output)
{
	AUTO(view_release) struct view *view = db_view(service->db);
	enum action action = ACTION_ACCEPT;
	struct verdict verdict = { ACTION_ACCEPT };
	AUTO(judge_destroy) struct judge *judge = NULL;
	struct reply reply;
	struct error err;

	if (judge_create(&judge, &err) == 0)
		counters_judge_values(service->counters, judge, view, &(struct question){ role }, &address, 1,
				      &verdict);
	if (!judge || (!view->config->shadow && !reply_settle(&verdict, view->config, &action))) {
		reply_failure(&reply);
		append_netstring(output, "TEMP %s", reply.text);
	} else if (action == ACTION_ACCEPT || action == ACTION_ALLOW) {
		append_netstring(output, "NOTFOUND ");
	} else {
		/* The MTA would discard the mail for its other recipients too. */
		if (action == ACTION_DISCARD && role_is(role, TRAIT_RECIPIENT))
			verdict = (struct verdict){ ACTION_REJECT, role, verdict.list };
		append_action(output, &verdict);
	}
}

void socketmap_serve(struct service *service, struct exchange *exchange)
{
	struct socketmap_request request;
	enum request_state state = request_take_socketmap(&exchange->input, &request);

	if (state == REQUEST_PARTIAL)
		return;
	if (state == REQUEST_BROKEN) {
		append_netstring(exchange->output, "PERM a request is a netstring of at most %d bytes",
				 REQUEST_NETSTRING_MAX);
		exchange->close = true;
		return;
	}
	for (unsigned role = 1; role < ROLES_END; role <<= 1) {
		if (role_type(role)->map && slice_equal(request.map, slice_of(role_type(role)->map))) {
			look_up(service, role, request.key, exchange->output);
			return;
		}
	}
	append_netstring(exchange->output, "PERM no such map; the maps are sender, recipient, client, helo and login");
}
