#pragma once

#include <stdint.h>

/* A periodic_task for a struct service: erases from this host's trail what other hosts have erased from theirs. */
uint64_t erase_what_is_due(void *service);
