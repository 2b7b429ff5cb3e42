/*
 * Reads a DNS query and writes its reply (RFC 1035, and RFC 6891 for EDNS). It is our own because ldns would add a
 * third or more to the cost of an answer, and libknot is under the GPL.
 */
#pragma once

#include <arpa/nameser.h>

#include "base/buf.h"

/* A datagram of this size is not fragmented on any path that can carry IPv6. */
#define DNS_UDP_MAX 1232
#define DNS_NO_REPLY (-1)

struct dns_query {
	uint16_t id, flags, type, class;
	struct slice question; /* as it came; empty if it could not be read */
	struct slice name; /* with dots, in lower case, and with a ? for each byte that no domain has */
	bool has_edns, dnssec_ok;
	size_t udp_limit; /* of the reply */
	char text[NS_MAXCDNAME];
};

/* Returns ns_r_noerror, the code with which the packet must be turned away, or DNS_NO_REPLY. It borrows the packet. */
int dns_query_read(struct slice packet, struct dns_query *query_r);

/* Replaces what the buffer holds. Answers must then be added before the authority's records. */
void dns_reply_begin(struct buf *reply, const struct dns_query *query);
/* The owner is the query's name from that place on. The record's data is what is appended until dns_record_end(). */
size_t dns_record_begin(struct buf *reply, ns_sect section, size_t owner_at, ns_type type, uint32_t ttl);
void dns_record_end(struct buf *reply, size_t record);
/* A reply that would pass the limit loses all its records, and says that it was cut. */
void dns_reply_end(struct buf *reply, const struct dns_query *query, int code, size_t limit);

void dns_append_name(struct buf *reply, const char *name);
/* The query's name from that place on. */
void dns_append_pointer(struct buf *reply, size_t at);
void dns_append_text(struct buf *reply, struct slice text);
