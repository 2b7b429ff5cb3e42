/* Giving the server this host's shared records. Those of other hosts come with the listings, in the stream. */
#pragma once

#include "blocklist/fleet/member.h"

/* Offers all that the host has, and takes all that the server has. What is over leaves both. */
int sharing_exchange(struct member *member, struct error *err);
/* Offers those that were made since. */
int sharing_send(struct member *member, struct error *err);
