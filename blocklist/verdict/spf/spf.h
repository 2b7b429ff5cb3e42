/* Whether a domain lets a client send in its name: check_host() of RFC 7208. It does no I/O, and never waits. */
#pragma once

#include <arpa/nameser.h>

#include "blocklist/mail/envelope.h"

enum dns_state { DNS_ANSWERED, DNS_FAILED, DNS_PENDING };

/* The name is in lower case. The records are as answer_read() gives them, and must outlast the check. */
typedef enum dns_state spf_lookup(void *context, const char *name, ns_type type, struct slice *records_r);

/*
 * For the mail's sender, client and HELO name. It gives SPF_UNASKED at the first lookup that is pending, and is run
 * again from the start once that has its answer. A record's `exp` is never fetched, since no reply would carry it.
 */
enum spf_result spf_check(const struct envelope *mail, spf_lookup *look_up, void *context);
