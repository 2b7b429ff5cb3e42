/* Who the process is, and what it may use. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct user_name {
	char text[256];
};

/* The login name, or "uid N" if there is none. */
struct user_name user_name(uid_t uid);

/* Gives up root for good, taking the user's groups too. */
int user_become(uid_t uid, gid_t gid, struct error *err);

/* Takes as many descriptors as the hard limit allows, and returns how many that is. */
unsigned long raise_file_limit(void);

/* Were standard error closed, a socket or a file of the store would take its number, and get the messages. */
int occupy_standard_descriptors(struct error *err);
