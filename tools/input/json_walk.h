/* Walks any number of JSON values as their text arrives, in memory that does not grow with them. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "tools/input/json_flat.h"

struct json_limits {
	size_t depth, value; /* the second in bytes */
};

enum json_event_kind { JSON_EVENT_OPEN, JSON_EVENT_CLOSE, JSON_EVENT_STRING, JSON_EVENT_OTHER };

struct json_event {
	enum json_event_kind kind;
	struct slice text; /* a string, decoded, or another value as it is written */
	struct slice key; /* the end of the path, for a value in an object */
	struct slice path; /* the keys that lead here, with dots between; an array within an array has 1, 2, ... */
	size_t depth; /* how many containers are around it */
	bool is_element; /* its container is an array, other than such a row */
	bool in_list; /* some container around it is an array */
	bool is_array, is_empty; /* of a container; the second only as it closes */
};

typedef int json_listener(void *context, const struct json_event *event, struct error *err);

struct json_walk;

/* `line` is kept at the number of the line being read. */
int json_walk_create(json_listener *listen, void *context, struct json_limits limits, uint64_t *line,
		     struct json_walk **walk_r, struct error *err);
void json_walk_destroy(struct json_walk **walk);

/* Is offered the usual line of JSON Lines whole. Returns 1, 0 to have its events instead, or -1. */
typedef int json_line_taker(void *context, const struct json_member *members, size_t count, struct error *err);
void json_walk_offer_lines(struct json_walk *walk, json_line_taker *take);

int json_walk_feed(struct json_walk *walk, struct slice text, struct error *err);
/* Fails if the text ended inside a value. */
int json_walk_finish(struct json_walk *walk, struct error *err);
