/* Postfix's policy delegation protocol. A request names one list, or is judged as a message with one recipient. */
#include <arpa/inet.h>

#include "base/coding.h"
#include "base/log.h"
#include "base/words.h"
#include "blocklist/service/service.h"
#include "blocklist/verdict/named.h"
#include "milter/sockets/policy_request.h"
#include "milter/sockets/protocols.h"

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

/* The MTA asks for each recipient, perhaps on another connection, and would add the header each time. */
static bool is_first_header(struct exchange *exchange, const struct policy_request *request)
{
	struct slice instance = request->instance, client = request->mail.client;
	_Atomic uint64_t *prepended = exchange->shared;
	uint64_t hash =
		checksum(instance.data, instance.len,
			 checksum(client.data, client.len, checksum(request->context.data, request->context.len, 0)));

	return !instance.len || atomic_exchange(&prepended[hash % POLICY_MESSAGES], hash) != hash;
}

/* The action is never OK, which would skip the restrictions that follow, and could open a relay. */
static void append_modifications(struct exchange *exchange, const struct policy_request *request,
				 const struct modifications *modifications)
{
	struct buf *output = exchange->output;

	if (modifications->quarantine)
		buf_printf(output, "HOLD %s", modifications->tag.text);
	else if (modifications->add_tag && is_first_header(exchange, request))
		buf_printf(output, "PREPEND " TAG_HEADER ": %s", modifications->tag.text);
	else if (modifications->headers.len && is_first_header(exchange, request))
		buf_printf(output, "PREPEND %s", modifications->headers.data);
	else if (modifications->logged)
		buf_printf(output, "WARN %s", modifications->tag.text);
	else
		buf_append_string(output, "DUNNO");
}

static void append_action(struct service *service, struct exchange *exchange, const struct policy_request *request)
{
	struct verdict_sink sink = service_sink(service);
	const struct envelope mail = request->mail;
	AUTO(view_release) struct view *view = db_view(service->db);
	AUTO(message_destroy) struct message *message = NULL;
	struct modifications modifications = { 0 };
	struct reply reply;
	struct error err;
	enum fate fate = FATE_REFUSE;

	sink.discards_all = true;
	sink.instance = request->instance;
	if (message_create(&sink, &message, &err) < 0)
		reply_failure(&reply);
	else
		fate = message_begin(message, view, &mail, mail.sender);
	if (fate == FATE_CONTINUE)
		fate = message_recipient(message, view, &(struct mail_path){ mail.recipient, mail.recipient },
					 mail.queue_id, &reply);
	if (fate == FATE_CONTINUE)
		fate = message_end(message, view, mail.queue_id, &reply, &modifications);

	if (fate == FATE_REFUSE)
		buf_append_string(exchange->output, reply_line(&reply).text);
	else if (fate == FATE_DISCARD)
		buf_append_string(exchange->output, "DISCARD");
	else
		append_modifications(exchange, request, &modifications);
}

static void append_named(struct service *service, struct exchange *exchange, const struct policy_request *request,
			 struct slice list)
{
	struct verdict_sink sink = service_sink(service);
	const struct named_request named = {
		list, request->mail, request->reverse_name,
		request->mail.sender.len || is_one_of(request->protocol_state, "MAIL RCPT DATA BDAT END-OF-MESSAGE")
	};
	AUTO(view_release) struct view *view = db_view(service->db);
	size_t start = exchange->output->len;

	sink.instance = request->instance;
	if (named_answer(&sink, view, &named, exchange->output) && !is_first_header(exchange, request)) {
		exchange->output->len = start;
		buf_append_string(exchange->output, "DUNNO");
	}
}

void policy_serve(struct service *service, struct exchange *exchange)
{
	struct policy_request request;
	char client[NETWORK_TEXT_MAX];
	struct network address;
	const char *cause;

	/* A mail may wait for SPF. */
	if (!exchange_runs_in(exchange, POOL_MAIL))
		return;

	enum request_state state = policy_request_take(&exchange->input, &request, &cause);

	/* The protocol has no reply for trouble: the server warns and hangs up, and the MTA defers the mail. */
	if ((exchange->close = state == REQUEST_BROKEN))
		log_warning("policy", "hung up on a request: %s", cause);
	if (state != REQUEST_WHOLE)
		return;
	request.mail.port = read_port(request.server_port);
	request.mail.client = slice_make(
		client, network_of_client(request.mail.client, &address) ? network_format(&address, client) : 0);

	struct slice list = request.context;

	buf_append_string(exchange->output, "action=");
	if (take_prefix(&list, "list:"))
		append_named(service, exchange, &request, list);
	else if (slice_is_word(request.protocol_state, "rcpt"))
		append_action(service, exchange, &request);
	else
		buf_append_string(exchange->output, "DUNNO");
	buf_append_string(exchange->output, "\n\n");
}
