/* The parties to a message, as an MTA names them. */
#pragma once

#include <netinet/in.h>

#include "blocklist/address/search.h"
#include "blocklist/config/config.h"

/* The SMTP client; { 0 } if the MTA does not know it, or it came by no network. */
union mail_client {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* The argument of MAIL FROM or RCPT TO. */
struct mail_path {
	struct slice seen; /* as the client wrote it */
	struct slice parsed; /* what the MTA made of that; may be empty */
};

/* `address` may be NULL. */
union mail_client mail_client_of(const struct sockaddr *address);
/* Empty for an unknown client. */
void mail_client_format(const union mail_client *client, char text_r[INET6_ADDRSTRLEN]);

/* Whether the mail was handed to Postfix's sendmail command rather than sent by SMTP. */
bool envelope_is_local(const union mail_client *client, const struct mail_path *sender);

/* The text to look up. */
struct slice mail_path_address(const struct mail_path *path);
/* As seen, without its brackets. */
struct slice mail_path_bare(struct slice seen);

/* Returns 1 if `exempt-recipients` covers the recipient, 0 if not, -1 on error. `search` is working memory. */
int envelope_exempts(const struct config *config, struct search *search, const struct mail_path *recipient,
		     struct error *err);
