/* Plays an MTA against bloomgate-milter. Of the milter protocol it knows the steps that the daemon can ask for. */
#pragma once

#include "base/buf.h"
#include "blocklist/config/endpoint.h"
#include "blocklist/mail/envelope.h"

struct mta;

struct mta_mail {
	const char *sender; /* without brackets, like the recipients */
	const char *const *recipients;
	size_t recipient_count;
	const char *const *headers; /* each as "Name: value" */
	size_t header_count;
};

/* One thing that the milter said. */
struct mta_reply {
	const char *step; /* mail, rcpt or end */
	struct slice address; /* the sender or the recipient; empty at the end */
	const char
		*kind; /* continue, accept, refuse, discard, quarantine, add-header, remove-header, remove-recipient */
	struct slice text;
};

typedef void mta_observer(void *context, const struct mta_reply *reply);

/* A message counts as delivered if any recipient gets it. */
enum mta_outcome { MTA_DELIVERED, MTA_REFUSED, MTA_DEFERRED, MTA_DISCARDED, MTA_QUARANTINED };

/* Of the envelope it takes the client, which must be an IP address, its names and its login. `observe` may be NULL.
 * Errors in connecting are endpoint_connect()'s. */
int mta_open(const struct endpoint *milter, const struct envelope *client, mta_observer *observe, void *context,
	     struct mta **mta_r, struct error *err);
void mta_close(struct mta **mta);

int mta_send(struct mta *mta, const struct mta_mail *mail, enum mta_outcome *outcome_r, struct error *err);
/* What SPF said of the message that was sent last; empty if it was not asked. Valid until the next call. */
int mta_ask_spf(struct mta *mta, struct slice *result_r, struct error *err);
