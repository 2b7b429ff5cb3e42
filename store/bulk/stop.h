/* The flag by which long work is called off. It may be NULL. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

static inline bool stop_is_set(const atomic_bool *stop)
{
	return stop && atomic_load_explicit(stop, memory_order_relaxed);
}

static inline int stop_check(const atomic_bool *stop, struct error *err)
{
	return stop_is_set(stop) ? error_code(err, ECANCELED, "interrupted") : 0;
}
