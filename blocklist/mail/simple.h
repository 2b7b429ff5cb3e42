/* The tuned path for ordinary addresses: short, in ASCII, and with nothing round them. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"
#include "base/slice.h"

/* One bit of a word for each byte. */
#define SIMPLE_MAX 64

struct simple_address {
	uint64_t domain_dots; /* a bit for the place of each */
	unsigned at; /* 0 if the text is no such address */
	/* Bits, since a flag that is stored alone and loaded with its neighbour stalls the processor. */
	bool tagged : 1; /* it may have a tag or be a wrapper */
	bool gmail : 1;
	bool canonical : 1; /* in lower case, it is spelt as its entry */
	bool had_capitals : 1;
};

/* `lower_r` has SIMPLE_MAX bytes for each text, which get it in lower case if it is such an address. */
void simple_addresses_fold(enum cpu_level level, const struct slice *texts, size_t count, char *lower_r,
			   struct simple_address *addresses_r);

static inline bool simple_address_fold(struct slice text, char *lower_r, struct simple_address *address_r)
{
	simple_addresses_fold(cpu_level(), &text, 1, lower_r, address_r);
	return address_r->at;
}
