/* Decides what a token may ask, and what it may be told. */
#pragma once

#include "milter/web/routes.h"

/* Fails with EPERM unless the token may call the route at all. */
int access_check_route(const struct call *call, struct error *err);
/* Fails with EPERM if the input reaches past the token's scope. Else it confines the input to that scope. */
int access_confine(struct call *call, struct error *err);

/* Whether a token with a scope can have listings in that list. */
bool access_has_list(struct slice list);
/* Cuts the output of `why` down to what a token with a scope may see. Another scope's reference gives ENOENT. */
int access_redact_why(struct call *call, struct error *err);
