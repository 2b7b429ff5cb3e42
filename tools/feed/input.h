/* The bytes of a file or pipe, decompressed if the content shows that it is compressed. It streams. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct input;

/* Opens a path that the user named, "-" being standard input. Returns a descriptor, or -1. */
int input_open_path(const char *path, struct error *err);

/* Takes over the descriptor, also on failure. `name` is for messages. */
int input_open(int fd, const char *name, struct input **input_r, struct error *err);
void input_close(struct input **input);

/* As read(2): returns what is there, 0 at the end, or -1. A stream that is broken or cut short is an error. */
ssize_t input_read(struct input *input, void *data, size_t len, struct error *err);

/* Whether it starts with UTF-16's byte-order mark and goes on like it. Those two bytes alone may be mere noise. */
bool input_is_utf16(const struct input *input);

/* Bytes taken from the descriptor so far, from any thread. */
uint64_t input_position(const struct input *input);
/* XXH3-64 of all that input_read() has returned. */
uint64_t input_checksum(const struct input *input);
