/* The domains that many unrelated senders share. */
#pragma once

#include "base/slice.h"

enum provider_kind {
	PROVIDER_MAILBOXES, /* the domains of large mailbox providers' addresses */
	PROVIDER_HOSTS, /* other domains in which their servers are named */
	PROVIDER_SENDING_SERVICE, /* large sending services and shared relays: their servers and bounce addresses */
};

/* With spaces between. */
struct slice provider_names(enum provider_kind kind);
/* Whether the name, as domain_fold() spells it, is one of those or lies under one. */
bool provider_covers(enum provider_kind kind, struct slice name);
/* Likewise, for any domain. */
bool name_is_within(struct slice name, struct slice parent);
