/* Fetches an http or https URL into a file. No error repeats any part of the URL. */
#pragma once

#include "base/env.h"
#include "tools/loader/report/observer.h"

#define VALIDATOR_MAX 255

/* By which a server can say that nothing has changed. Either may be empty. */
struct validators {
	char etag[VALIDATOR_MAX + 1], last_modified[VALIDATOR_MAX + 1];
	char url[17]; /* a hash of the URL that gave them, after any redirects */
};

enum download { DOWNLOAD_UNCHANGED, DOWNLOAD_WHOLE, DOWNLOAD_MAY_BE_CUT /* only the connection's end ended it */ };

struct download_limits {
	uint64_t time, size;
};

/* Returns -1, or an enum download. Unless the `validators` still hold, they are renewed and the body is in the file. */
int download(const char *url, const struct download_limits *limits, struct validators *validators, struct file *file,
	     struct observer *observer, struct error *err);
