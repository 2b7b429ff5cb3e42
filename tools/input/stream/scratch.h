/* A file in TMPDIR that has no name, for input that must be read more than once. */
#pragma once

#include "base/error.h"

/* Returns its descriptor, or -1. */
int scratch_file_open(struct error *err);
