/* The URL of a list's source, which may hold a password or a token. */
#pragma once

#include "base/buf.h"

bool is_url(const char *source);

/* Appends what may be shown and stored: the scheme, the host and the file's name. Tokens also hide in folders. */
void url_append_public(struct buf *out, const char *url);

/* What follows the scheme and any user and password. */
struct slice url_without_user(const char *url);
