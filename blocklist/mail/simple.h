/* The tuned path for ordinary addresses: short, in ASCII, and with nothing round them. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"
#include "base/slice.h"

/* One bit of a word for each byte. */
#define SIMPLE_MAX 64

struct simple_address {
	unsigned at;
	uint64_t domain_dots; /* a bit for the place of each */
	bool tagged; /* it may have a tag or be a wrapper */
	bool gmail;
	bool canonical; /* in lower case, it is spelt as its entry */
	bool had_capitals;
};

/* Whether the text is such an address. `lower_r` has room for SIMPLE_MAX bytes, and gets it in lower case. */
bool simple_address_fold_at(enum cpu_level level, struct slice text, char *lower_r, struct simple_address *address_r);

static inline bool simple_address_fold(struct slice text, char *lower_r, struct simple_address *address_r)
{
	return simple_address_fold_at(cpu_level(), text, lower_r, address_r);
}
