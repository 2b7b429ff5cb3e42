/* A socket's address as the configuration gives it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum endpoint_kind { ENDPOINT_OFF, ENDPOINT_UNIX, ENDPOINT_INET };

struct endpoint {
	enum endpoint_kind kind;
	char name[256]; /* the path, or the host without brackets */
	uint16_t port;
};

/* unix:PATH, inet:PORT@HOST or inet:HOST:PORT, and their inet6 and local forms. Empty text is ENDPOINT_OFF. */
int endpoint_parse(const char *text, struct endpoint *endpoint_r, struct error *err);

struct endpoint_text {
	char text[280];
};

struct endpoint_text endpoint_for_postfix(const struct endpoint *endpoint);
struct endpoint_text endpoint_for_sendmail(const struct endpoint *endpoint);

/* Returns a connected, blocking descriptor, or -1. ENOENT and ECONNREFUSED mean that nothing listens. */
int endpoint_connect(const struct endpoint *endpoint, struct error *err);
