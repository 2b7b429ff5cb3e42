/* The mail that a list spares, the mail that needs no proof, and the recipients whom a listed sender can still reach.
 */
#pragma once

#include "blocklist/mail/envelope.h"
#include "blocklist/mail/search.h"
#include "blocklist/state/lists/view.h"

enum sparing {
	SPARES_NOT,
	SPARES_MOSTLY, /* the client has logged in, so only the senders that people have blocked for a scope count */
	SPARES_WHOLLY,
};

/* What the list's `exempt` does for that mail, whatever the allow lists say. */
enum sparing list_spares(const struct list *list, const struct config *config, const struct envelope *mail);

/* Whether its sender is believed without SPF. A content filter hands mail back from such a client. */
bool mail_is_taken_as_proved(const struct config *config, const struct envelope *mail);

/* Returns 1 if `exempt-recipients` covers the address, 0 if not, -1 on error. `search` is working memory. */
int recipient_is_exempt(const struct config *config, struct search *search, struct slice address, struct error *err);
