/* Files and pipes that the user named, outside the state directory. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/slice.h"

/* $TMPDIR, or else /var/tmp, since /tmp is often memory. */
const char *io_scratch_folder(void);

/* "-" is standard input. Returns a descriptor, or -1. */
int io_open_input(const char *path, struct error *err);
/* As read(2), but it waits even on a descriptor that does not block. */
ssize_t io_read(int fd, void *data, size_t len, struct error *err);
/* All of the bytes, unbuffered. */
int io_write(int fd, struct slice bytes, struct error *err);

/* Makes the file hold these parts, durably and all at once. "-", a pipe or a device is just written to. */
int io_replace_file(const char *path, const struct slice *parts, size_t count, struct error *err);
/* Fails where io_replace_file() plainly would, so that long work is not done in vain. */
int io_check_output(const char *path, struct error *err);
