/* xxHash, with the library's own choice of the widest vectors where it was built to make one. The sums are the same. */
#pragma once

#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif
