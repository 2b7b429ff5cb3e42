/* The packets of the milter protocol, on a blocking socket. */
#pragma once

#include "base/buf.h"

struct wire {
	int fd;
	struct buf out, in;
	size_t packet_at; /* in `out`, of the packet that is being built */
	size_t taken; /* of `in` */
};

/* Takes over the descriptor. */
void wire_init(struct wire *wire, int fd);
void wire_free(struct wire *wire);

/* Starts a packet. Its content is appended to `out`, and it ends where the next one starts. */
void wire_begin(struct wire *wire, char command);
/* With its NUL. */
void wire_string(struct wire *wire, struct slice text);
int wire_flush(struct wire *wire, struct error *err);

/* Flushes, and waits for a packet. The content is valid until the next one. */
int wire_receive(struct wire *wire, char *command_r, struct slice *content_r, struct error *err);
