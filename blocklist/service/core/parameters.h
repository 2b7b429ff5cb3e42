/* The typed parameters of a request. One that is unknown, or of another type, is an error and never passed over. */
#pragma once

#include "base/json.h"
#include "blocklist/service/core/caller.h"

enum parameter_type {
	/* These are read as text. */
	TYPE_TEXT,
	TYPE_REASON,
	TYPE_LIST, /* its name. A token with a scope has only the built-in lists. */
	TYPE_SCOPE, /* in its one spelling. It must lie within the caller's own, which it is if it was not given. */
	TYPE_SCOPE_FILTER, /* likewise, but it may have a tag, which it loses */
	TYPE_PARTY, /* likewise, but as it was given, since its tag may matter */
	/* These are read as numbers. */
	TYPE_COUNT, /* an integer, or text for parse_count() */
	TYPE_MOMENT, /* text for parse_moment() */
	TYPE_EXPIRY, /* text: a duration from now, or a date that is still to come */
	TYPE_ROLE, /* its name. A token with a scope can ask only about senders. */
	/* These are read as they came. */
	TYPE_FLAG, /* true or false; in a URL, 1 or 0 */
	TYPE_OBJECT,
	TYPE_ITEMS, /* an array, each of which is a text or an object with the parameters `items` */
};

struct parameter {
	const char *name;
	enum parameter_type type;
	bool required;
	unsigned needs; /* the rights that it takes, beyond the request's own */
	const struct parameter *items;
};

#define PARAMETERS(...) ((const struct parameter[]){ __VA_ARGS__, { 0 } })

/* Gives a new object, also after a failure. A null counts as not given. The error is EINVAL, or EPERM. */
int parameters_read(const struct parameter *declared, const struct caller *caller, json_t *given, uint64_t now,
		    json_t **read_r, struct error *err);
bool parameter_is_declared(const struct parameter *declared, const char *name);
