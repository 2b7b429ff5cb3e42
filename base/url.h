/* URLs, which may hold a password or a token. libevent parses them. */
#pragma once

#include "base/buf.h"

struct evhttp_uri;

/* NULL if it is malformed. */
struct evhttp_uri *url_parse(const char *text);
void url_free(struct evhttp_uri **url);

bool url_is_http(const char *text);

/* Tokens also hide in these. */
enum url_part { URL_USER = 1, URL_FOLDERS = 2, URL_QUERY = 4 };

/* A checksum that tells it from other URLs, and leaves out its user and password. */
uint64_t url_checksum(const char *text);

/*
 * Appends the scheme, the host, the file's name and those parts, but never the password. Of a malformed URL any part
 * may be secret, so only its scheme is given.
 */
void url_append(struct buf *out, const char *text, unsigned parts);
