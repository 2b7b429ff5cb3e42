/* The table of requests. */
#pragma once

#include "blocklist/service/core/request.h"

/* Ends with NULL. */
extern const struct request_type *const request_types[];

/* NULL, with EINVAL, if there is none of that name. */
const struct request_type *request_find(struct slice name, struct error *err);

/*
 * On the control socket a request is one object, which has these keys besides its parameters: `op`, its name; `caller`,
 * who is behind root; `once`, for its receipt; and `directory`, this text for the state directory that is meant. It is
 * the same for every path to one directory, and empty if the caller may not see it. A daemon that serves another
 * answers ENXIO.
 */
struct formatted request_directory(const char *dir);
/* Calls such an object as that user, who owns the state directory. */
int request_call_object(struct service *service, const char *user, json_t *object, json_t **reply_r, struct error *err);
