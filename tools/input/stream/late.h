/* Libraries that are loaded on first use. With all that they link, these two take longer to load than a check to run.
 */
#pragma once

#include <dlfcn.h>

#include "base/error.h"

#define LIBARCHIVE "libarchive.so.13"
#define LIBCURL "libcurl.so.4"

/* It stays loaded. */
static inline int late_load(const char *library, struct error *err)
{
	return dlopen(library, RTLD_LAZY | RTLD_GLOBAL) ? 0 : error_set(err, "%s; install that library", dlerror());
}

/* A function of a library that late_load() has loaded. */
#define LATE(function) ((__typeof__(&(function)))dlsym(RTLD_DEFAULT, #function))
