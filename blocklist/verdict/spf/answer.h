/* What SPF wants to know of a reply from DNS. */
#pragma once

#include <arpa/nameser.h>
#include <stdint.h>

#include "base/buf.h"

/*
 * Appends each record of that type with encode_slice(): an address as its bytes, a host as its name, and a text joined
 * from its strings. Texts that are no SPF records are left out. A name that does not exist has no records. `ttl_r` is
 * in seconds. False if the reply is an error or is malformed; any bytes will do.
 */
bool answer_read(struct slice reply, ns_type type, struct buf *records, uint32_t *ttl_r);
