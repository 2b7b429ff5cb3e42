/* The facts of one mail to one recipient. The milter, the policy server, `try`, `replay` and the audit trail share it.
 */
#pragma once

#include "base/buf.h"

/* RFC 7208's results. The numbers are stored. */
enum spf_result {
	SPF_UNASKED,
	SPF_NONE,
	SPF_NEUTRAL,
	SPF_PASS,
	SPF_FAIL,
	SPF_SOFTFAIL,
	SPF_TEMPERROR,
	SPF_PERMERROR,
	SPF_RESULTS,
};

/* NULL for SPF_UNASKED. */
const char *spf_result_name(enum spf_result result);

/* How many matching addresses of the headers a verdict keeps besides its own. The audit record's format fixes it. */
#define OTHER_HEADERS_MAX 2

struct header_addresses {
	const struct slice *items;
	size_t count;
	bool unread; /* there were more than can be read */
};

/* What is not known is empty, and so is the null sender. The texts belong to whoever filled it. */
struct envelope {
	struct slice client; /* its IP address */
	struct slice client_name, helo, login;
	struct slice sender, recipient;
	struct slice queue_id;
	struct header_addresses headers, from; /* those in From, Sender and Reply-To, and those in From alone */
	bool is_list_post; /* it has a List-Post header */
	enum spf_result spf; /* for its sender and client */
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
