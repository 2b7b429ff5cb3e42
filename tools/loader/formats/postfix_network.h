/* Networks as Postfix spells them, and the parts of the address space that a cidr table's conditions leave. */
#pragma once

#include "blocklist/mail/network.h"

/* What postfix_network_parse() says of one in ::ffff:0:0/96. */
extern const char postfix_network_is_mapped[];

/* As network_parse(), but it takes only what Postfix would match. */
const char *postfix_network_parse(struct slice text, struct network *network_r);
/* An address, or its first numbers or groups, as an access map has them. */
bool postfix_network_parse_start(struct slice text, struct network *network_r);

struct network_text {
	char text[NETWORK_TEXT_MAX];
};

struct network_text network_text(const struct network *network);

/* A region is a buffer of networks that do not overlap. */
static inline size_t region_count(const struct buf *region)
{
	return region->len / sizeof(struct network);
}

static inline const struct network *region_at(const struct buf *region, size_t index)
{
	return (const struct network *)region->data + index;
}

/* Appends all of IPv4 and IPv6. */
void region_everything(struct buf *out);
/* Appends the part of the region that is inside the network or, of the same family, outside it. */
void region_restrict(const struct buf *region, const struct network *network, bool inside, struct buf *out);
