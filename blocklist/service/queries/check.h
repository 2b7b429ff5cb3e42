/* The question of `check` and `why`. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/verdict/verdict.h"

/* From `as`, `for` and `list`. It borrows from the request. */
int question_of(const struct request *request, struct question *question_r, struct error *err);
