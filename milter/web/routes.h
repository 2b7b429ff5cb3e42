/* The routes of the HTTP API. Most only name a request, whose declaration says who may call it, and with what. */
#pragma once

#include "blocklist/service/requests.h"
#include "milter/web/services.h"

/* One HTTP request that has found its route. */
struct call {
	struct web *web;
	const struct route *route;
	struct token token;
	char part[LIST_NAME_MAX + 2]; /* what stood for the braces in the route's path */
	json_t *input; /* the parameters of a GET, or the body of a POST */
	json_t *output; /* set by the route, unless it fills the reply itself */
	struct http_reply *reply;
};

struct route {
	const char *method, *path; /* a name in braces is a parameter of the request */
	const char *request; /* NULL for one that only reads, and needs no token unless `needs` says so */
	/* NULL just calls the request. The error's code gives the status: EINVAL 400, EPERM 403, ENOENT 404, EBUSY 409.
	 */
	int (*run)(struct call *call, struct error *err);
	unsigned needs;
};

/* It ends with { 0 }. */
extern const struct route routes[];

/* Calls the request of that name with the input, as the token's holder. */
int route_call(struct call *call, const char *name, struct error *err);
