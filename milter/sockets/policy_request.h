/* Takes the requests of Postfix's policy delegation protocol off a stream of any bytes. */
#pragma once

#include "milter/sockets/request.h"

#define POLICY_REQUEST_MAX 65536

/* An attribute that was not sent is empty. */
struct policy_request {
	struct slice request, protocol_state, instance, queue_id;
	struct slice client_address, client_name, helo_name, server_port, sasl_username;
	struct slice sender, recipient;
};

/* With REQUEST_BROKEN, `cause_r` is a constant phrase. */
enum request_state policy_request_take(struct slice *input, struct policy_request *request_r, const char **cause_r);
