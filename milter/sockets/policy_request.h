/* Takes the requests of Postfix's policy delegation protocol off a stream of any bytes. */
#pragma once

#include "blocklist/mail/envelope.h"
#include "milter/sockets/request.h"

#define POLICY_REQUEST_MAX 65536

/* An attribute that was not sent is empty. */
struct policy_request {
	struct slice request, protocol_state, instance, server_port, context, reverse_name;
	struct envelope mail;
};

/* With REQUEST_BROKEN, `cause_r` is a constant phrase. */
enum request_state policy_request_take(struct slice *input, struct policy_request *request_r, const char **cause_r);
