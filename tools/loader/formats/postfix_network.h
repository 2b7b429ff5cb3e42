/* Networks as Postfix spells them, and the parts of the address space that a cidr table's conditions leave. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

struct cidr {
	uint8_t bytes[16]; /* IPv4 in the first four; the host bits are zero */
	uint8_t prefix, bits; /* the second is 32 or 128 */
};

/* An address or a network, with or without brackets. Returns NULL, or a constant phrase that says why it is not one. */
const char *cidr_parse(struct slice text, struct cidr *cidr_r);
/* The first one to four numbers of an IPv4 address, or the first groups of an IPv6 one, as an access map has them. */
bool cidr_parse_start(struct slice text, struct cidr *cidr_r);
void cidr_append(struct buf *out, const struct cidr *cidr);

/* Whether it lies in ::ffff:0:0/96. */
bool cidr_is_mapped(const struct cidr *cidr);
/* The network of that shorter prefix around it. */
struct cidr cidr_widen(const struct cidr *cidr, unsigned prefix);

/* A region is a buffer of networks that do not overlap. */
static inline size_t region_count(const struct buf *region)
{
	return region->len / sizeof(struct cidr);
}

static inline const struct cidr *region_at(const struct buf *region, size_t index)
{
	return (const struct cidr *)region->data + index;
}

/* Appends all of IPv4 and IPv6. */
void region_everything(struct buf *out);
/* Appends the part of the region that is inside the network or, of the same family, outside it. */
void region_restrict(const struct buf *region, const struct cidr *cidr, bool inside, struct buf *out);
