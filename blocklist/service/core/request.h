/*
 * Whatever can be asked or done. Each request is declared once, beside its function, and named in service/requests.c.
 * The command, the control socket and HTTP only translate to a name and an object of parameters.
 */
#pragma once

#include "blocklist/service/core/parameters.h"
#include "blocklist/service/core/service.h"

/* The bytes of a request as one line of JSON: room for as many entries as a command line usually holds. */
#define REQUEST_BYTES_MAX (4 << 20)

/* The daemon has threads for each, so that long requests hold up no short ones. The first two only read. */
enum cost { COST_LOOKUP, COST_SCAN, COST_CHANGE, COST_REWRITE };

enum result_shape {
	RESULT_OBJECT, /* it fills `reply` */
	RESULT_ROWS, /* it calls request_give() */
	RESULT_PAGES, /* likewise, and it takes `limit` and `cursor` */
};

struct request;

struct request_type {
	const char *name;
	unsigned needs; /* of enum right. With none, it is refused to everyone. */
	enum cost cost;
	enum result_shape shape;
	const struct parameter *parameters; /* ends with { 0 }; may be NULL */
	/*
	 * Returns -1 on error. One that only reads returns 1, or 0 if it found nothing. The error's code is EINVAL for
	 * a mistake, EPERM for a lack of rights, ENOENT for what does not exist, and EBUSY for what cannot be done now.
	 */
	int (*run)(struct request *request, struct error *err);
	bool hosts_may_ask; /* it only reads this host's own records, and the fleet's other hosts may make it here */
};

/* The row is borrowed, and has the keys of the command's --json. */
typedef int row_taker(void *context, json_t *row, struct error *err);

/* Set the first two fields, and `take` if the result has rows. Safe from many threads, each with its own. */
struct request {
	struct service *service;
	struct caller caller;
	row_taker *take;
	void *context;
	/* If not NULL, a page that stops at its `limit` with rows to spare appends the `cursor` of the rest. */
	struct buf *next;

	/* From request_open(). */
	const struct request_type *type;
	json_t *given;
	json_t *parameters; /* as parameters_read() gives them */
	struct view *view; /* if it only reads */
	json_t *reply;
};

/* Checks the caller's rights and the parameters, which may hold anything. On failure too, it must be closed. */
int request_open(struct request *request, const struct request_type *type, json_t *given, struct error *err);
void request_close(struct request *request);

/* Opens, runs and closes it. Rows come as `items`, and of a paged result one page comes, with its `next`. */
int request_call(struct service *service, struct caller caller, const struct request_type *type, json_t *given,
		 json_t **reply_r, struct error *err);

/* Each takes over the value, in which NULL counts as lack of memory. The second makes it the reply. */
int request_give(const struct request *request, json_t *row, struct error *err);
int request_answer(struct request *request, json_t *reply, struct error *err);

/* A parameter that was not given is NULL, empty, false or 0. */
static inline const char *request_string(const struct request *request, const char *name)
{
	return json_get_string(request->parameters, name);
}

static inline struct slice request_text(const struct request *request, const char *name)
{
	return json_get_text(request->parameters, name);
}

static inline bool request_flag(const struct request *request, const char *name)
{
	return json_get_flag(request->parameters, name);
}

static inline uint64_t request_number(const struct request *request, const char *name)
{
	return json_get_count(request->parameters, name);
}

static inline uint64_t request_number_or(const struct request *request, const char *name, uint64_t usual)
{
	return json_object_get(request->parameters, name) ? request_number(request, name) : usual;
}

/* The caller, after the name in `author` if there is one. */
struct user_name request_author(const struct request *request);
