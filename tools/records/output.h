/* Writing outside the state directory, where the user asked. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/* $TMPDIR, or else /var/tmp, since /tmp is often memory. */
const char *output_scratch_folder(void);

/* All of the bytes, unbuffered. */
int output_write(int fd, struct slice bytes, struct error *err);

/* Makes the file hold these parts, durably and all at once. "-", a pipe or a device is just written to. */
int output_replace(const char *path, const struct slice *parts, size_t count, struct error *err);
/* Fails where output_replace() plainly would, so that long work is not done in vain. */
int output_check(const char *path, struct error *err);
