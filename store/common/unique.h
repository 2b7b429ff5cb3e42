/* Numbers that tell one store, or one staging folder, from every other. */
#pragma once

#include <stdint.h>
#include <sys/random.h>

#include "base/error.h"

/* Random, and never 0. */
static inline int unique_number(uint64_t *number_r, struct error *err)
{
	do {
		if (getentropy(number_r, sizeof(*number_r)) < 0)
			return error_sys(err, errno, "cannot get random bytes");
	} while (!*number_r);
	return 0;
}
