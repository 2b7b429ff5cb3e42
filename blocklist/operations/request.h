/* The parts of a request that several operations read. What is wrong with one gives EINVAL. */
#pragma once

#include "blocklist/operations/operation.h"

/* A duration from `now`, or a date that is still to come. */
int parse_expiry(const char *text, uint64_t now, uint64_t *moment_r, struct error *err);
/* From "expires", which is such a text, or else "expires_in", in microseconds; 0 for never. */
int request_expiry(const json_t *request, uint64_t now, uint64_t *moment_r, struct error *err);

struct author {
	char text[LISTING_NAME_MAX + 1];
};

/* The caller, after the name in "on_behalf_of" if there is one. */
int request_author(const struct operation_context *context, const json_t *request, struct author *author_r,
		   struct error *err);
