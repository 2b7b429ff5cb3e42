/* A listening socket. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "blocklist/config/endpoint.h"

/* For a unix socket's file. An id of -1 is left as it is. */
struct listener_access {
	unsigned mode;
	uid_t uid;
	gid_t gid;
};

/* { 0 } is a closed one. */
struct listener {
	bool open;
	int fd;
	struct endpoint endpoint;
	dev_t device;
	ino_t inode;
};

/*
 * Replaces a socket file on which nothing listens, and never any other file. ENDPOINT_OFF leaves it closed. It changes
 * the umask for a moment, so no other thread may be making folders. The type is SOCK_STREAM, or for a port SOCK_DGRAM.
 */
int listener_open(const struct endpoint *endpoint, int type, const struct listener_access *access,
		  struct listener *listener_r, struct error *err);
/* Removes the socket's file, if it is still this one's. */
void listener_withdraw(struct listener *listener);
void listener_close(struct listener *listener);
