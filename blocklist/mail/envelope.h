/* The facts of one mail to one recipient. The milter, the policy server, `try`, `replay` and the audit trail share it.
 */
#pragma once

#include "base/buf.h"

/* What is not known is empty, and so is the null sender. The texts belong to whoever filled it. */
struct envelope {
	struct slice client; /* its IP address */
	struct slice client_name, helo, login;
	struct slice sender, recipient;
	struct slice queue_id;
	const struct slice *headers; /* the addresses in From, Sender and Reply-To */
	size_t header_count;
	bool headers_unread; /* there were more than can be read */
	bool local; /* it did not come by SMTP */
	unsigned port; /* the MTA's own */
};

/* Moves its texts, but not its headers, to `storage`, whose content they replace. */
int envelope_keep(struct envelope *envelope, struct buf *storage, struct error *err);

/* The name that the MTA has verified. It is empty where the MTA gave `unknown` or the address in brackets. */
struct slice envelope_verified_name(const struct envelope *envelope);

/* The argument of MAIL FROM or RCPT TO. */
struct mail_path {
	struct slice seen; /* as the client wrote it */
	struct slice parsed; /* what the MTA made of that; may be empty */
};

/* The text to look up. */
struct slice mail_path_address(const struct mail_path *path);
/* As seen, without its brackets. */
struct slice mail_path_bare(struct slice seen);
