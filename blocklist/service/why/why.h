/* The request `why`, for a caller that wants its data and not JSON. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/service/why/explanation.h"

/* For an open request. Returns 1, 0 if nothing is known, or -1. The explanation must be freed in any case. */
int why_explain(const struct request *request, struct explanation *explanation_r, struct error *err);
