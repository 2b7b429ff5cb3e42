/* A name in a DNS or ad blocker's list, spelt as the entry that matches the same domains. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/entry.h"
#include "tools/loader/formats/format.h"

#define NOT_A_DNS_NAME "it is not a domain, or *. and a domain"

/* What a name without a wildcard stands for. */
enum dns_reach { DNS_NAME_ALONE, DNS_NAME_AND_BELOW };

struct dns_name {
	char text[ENTRY_MAX + 1];
	size_t len;
};

/* `*.name` is its subdomains. False for anything else that is not a name. */
bool dns_name_read(struct slice name, enum dns_reach reach, struct dns_name *entry_r);

static inline struct slice dns_name_slice(const struct dns_name *entry)
{
	return slice_make(entry->text, entry->len);
}
