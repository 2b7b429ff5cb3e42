/*
 * An HTTP server on libmicrohttpd. One thread moves bytes, and each whole request is answered on a thread of its pool.
 * Past a limit on connections or on the memory of bodies and replies, the client that has waited longest is closed.
 */
#pragma once

#include "base/json.h"
#include "base/units.h"

#define HTTP_BODY_MAX MIB

/* Each has its own threads, so that long requests hold up no short ones. */
enum http_pool { HTTP_LOOKUPS, HTTP_SCANS, HTTP_CHANGES, HTTP_POOLS };

struct http_request {
	const char *method, *path; /* HEAD comes as GET */
	const char *authorization; /* or NULL */
	char client[48]; /* its IP address, or "unix" */
	json_t *parameters; /* of the query string */
	const char *bad_parameters; /* NULL, or why they cannot be used */
	struct buf body;
	bool too_large; /* the body was, and is not here */
};

/* It starts as zeros. Texts are constants. */
struct http_reply {
	unsigned status;
	const char *type;
	struct buf body;
	struct slice constant_body; /* instead */
	const char *header, *header_value; /* one more, if any */
	bool closes;
	uint64_t delay; /* before it is sent; no thread of a pool waits for that */
};

struct http_service {
	size_t threads[HTTP_POOLS];
	/*
	 * If it is NULL, the thread that moves the bytes answers too. Only then is a client answered that shuts its
	 * side down after the request, since the library hangs up if it reads the end while a reply is being made.
	 */
	enum http_pool (*choose_pool)(const struct http_request *request);
	void (*answer)(void *context, const struct http_request *request, struct http_reply *reply);
};

struct http_server;

/* The listening socket stays the caller's. */
int http_start(int listener, const struct http_service *service, void *context, struct http_server **server_r,
	       struct error *err);
/* Waits for the answers that have been begun. */
void http_stop(struct http_server **server);
