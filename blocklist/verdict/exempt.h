/* The mail that a list spares, and the recipients whom a listed sender can still reach. */
#pragma once

#include "blocklist/mail/envelope.h"
#include "blocklist/mail/search.h"
#include "blocklist/state/lists/view.h"

/* Whether the list's `exempt` spares that mail, whatever the allow lists say. */
bool list_spares(const struct list *list, const struct config *config, const struct envelope *mail);

/* Returns 1 if `exempt-recipients` covers the address, 0 if not, -1 on error. `search` is working memory. */
int recipient_is_exempt(const struct config *config, struct search *search, struct slice address, struct error *err);
