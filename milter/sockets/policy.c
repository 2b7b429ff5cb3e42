/* Postfix's policy delegation protocol. Each request is judged as a message with one recipient and no headers. */
#include <arpa/inet.h>

#include "base/coding.h"
#include "base/log.h"
#include "base/words.h"
#include "milter/outlet.h"
#include "milter/sockets/policy_request.h"

static union mail_client read_client(struct slice address)
{
	union mail_client v4 = { .v4.sin_family = AF_INET }, v6 = { .v6.sin6_family = AF_INET6 };
	char text[INET6_ADDRSTRLEN];

	slice_copy(before_first(address, '%'), text, sizeof(text));
	if (inet_pton(AF_INET, text, &v4.v4.sin_addr) == 1)
		return v4;
	return mail_client_of(inet_pton(AF_INET6, text, &v6.v6.sin6_addr) == 1 ? &v6.any : NULL);
}

static uint16_t read_port(struct slice text)
{
	struct error ignored;
	uint64_t port;
	char digits[6];

	return slice_copy(text, digits, sizeof(digits)) && parse_count(digits, &port, &ignored) == 0 &&
			       port <= UINT16_MAX
		       ? (uint16_t)port
		       : 0;
}

/* The MTA has taken the brackets off, and without them the mail would look as if it had not come by SMTP. */
static struct mail_path bracketed(struct buf *scratch, struct slice address)
{
	buf_append_char(scratch, '<');
	buf_append_slice(scratch, address);
	buf_append_char(scratch, '>');
	return (struct mail_path){ buf_slice(scratch), address };
}

/* The MTA asks for each recipient, perhaps on another connection, and would add the header each time. */
static bool is_first_header(struct daemon *daemon, const struct policy_request *request)
{
	struct slice instance = request->instance, client = request->client_address;
	uint64_t hash = checksum(instance.data, instance.len, checksum(client.data, client.len, 0));

	return !instance.len || atomic_exchange(&daemon->prepended[hash % COUNT_OF(daemon->prepended)], hash) != hash;
}

static void append_refusal(struct buf *output, const struct reply *reply)
{
	buf_printf(output, "%s %s %s", reply->code, reply->status, reply->text);
}

/* The action is never OK, which would skip the restrictions that follow, and could open a relay. */
static void append_edits(struct buf *output, struct daemon *daemon, const struct policy_request *request,
			 const struct edits *edits)
{
	if (edits->quarantine)
		buf_printf(output, "HOLD %s", edits->tag.text);
	else if (edits->add_tag && is_first_header(daemon, request))
		buf_printf(output, "PREPEND " TAG_HEADER ": %s", edits->tag.text);
	else if (edits->headers.len && is_first_header(daemon, request))
		buf_printf(output, "PREPEND %s", edits->headers.data);
	else if (edits->logged)
		buf_printf(output, "WARN %s", edits->tag.text);
	else
		buf_append_string(output, "DUNNO");
}

static void append_action(struct buf *output, struct daemon *daemon, const struct policy_request *request)
{
	struct message_outlet outlet = daemon_outlet(daemon);
	struct mail_origin origin = { .client = read_client(request->client_address),
				      .client_name = request->client_name,
				      .helo = request->helo_name,
				      .login = request->sasl_username,
				      .port = read_port(request->server_port),
				      .discards_all = true };
	AUTO(buf_free) struct buf from = { 0 }, to = { 0 };
	struct mail_path sender = bracketed(&from, request->sender), recipient = bracketed(&to, request->recipient);
	AUTO(view_release) struct view *view = db_view(daemon->db);
	AUTO(message_destroy) struct message *message = NULL;
	struct edits edits = { 0 };
	struct reply reply;
	struct error err;
	enum fate fate = FATE_REFUSE;

	if (from.failed || to.failed || message_create(&outlet, &message, &err) < 0)
		reply_failure(&reply);
	else
		fate = message_begin(message, view, &origin, &sender);
	if (fate == FATE_CONTINUE)
		fate = message_recipient(message, view, &recipient, request->queue_id, &reply);
	if (fate == FATE_CONTINUE)
		fate = message_end(message, view, request->queue_id, &reply, &edits);

	if (fate == FATE_REFUSE)
		append_refusal(output, &reply);
	else if (fate == FATE_DISCARD)
		buf_append_string(output, "DISCARD");
	else
		append_edits(output, daemon, request, &edits);
}

void policy_serve(struct daemon *daemon, struct exchange *exchange)
{
	struct policy_request request;
	const char *cause;
	enum request_state state = policy_request_take(&exchange->input, &request, &cause);

	/* The protocol has no reply for trouble: the server warns and hangs up, and the MTA defers the mail. */
	if ((exchange->close = state == REQUEST_BROKEN))
		log_warning("policy", "hung up on a request: %s", cause);
	if (state != REQUEST_WHOLE)
		return;
	buf_append_string(exchange->output, "action=");
	if (slice_is_word(request.protocol_state, "rcpt"))
		append_action(exchange->output, daemon, &request);
	else
		buf_append_string(exchange->output, "DUNNO");
	buf_append_string(exchange->output, "\n\n");
}
