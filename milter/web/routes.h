/* The routes of the HTTP API. Each translates to a query or an operation; access.h says who may call it. */
#pragma once

#include "blocklist/tokens/token.h"
#include "milter/web/services.h"

/* A route that names none is refused to everyone. */
enum access {
	ACCESS_NOBODY,
	ACCESS_PUBLIC,
	ACCESS_READ, /* any token, within its scope */
	ACCESS_READ_SITE, /* a token that has no scope */
	ACCESS_WRITE, /* a token that writes, within its scope */
};

/* One request that has found its route. */
struct call {
	struct web *web;
	const struct route *route;
	struct view *view;
	struct token token;
	char part[LIST_NAME_MAX + 2]; /* what stood for the braces in the route's path */
	json_t *input; /* the parameters of a GET, or the body of a POST */
	json_t *output; /* set by the route, unless it fills the reply itself */
	struct http_reply *reply;
};

struct route {
	const char *method, *path;
	enum access access;
	enum http_pool pool;
	const char *keys; /* that its input may have, with spaces between */
	/* The error's code gives the status: EINVAL 400, EPERM 403, ENOENT 404, EBUSY 409. */
	int (*run)(struct call *call, struct error *err);
};

/* It ends with { 0 }. */
extern const struct route routes[];

static inline bool call_is_scoped(const struct call *call)
{
	return call->token.scope[0];
}
