/* Gathers an explanation, as far as the caller may see it. A list that cannot be read is part of it, not an error. */
#pragma once

#include "blocklist/service/core/caller.h"
#include "blocklist/service/why/explanation.h"

/* An entry of any kind will do for the value. */
int explain_value(const struct view *view, const struct caller *caller, const struct question *question,
		  struct slice value, struct explanation *explanation, struct error *err);

/* The verdict, the origin that its entry had then, and the value that matched. */
int explain_record(const struct view *view, const struct caller *caller, const struct audit_record *record,
		   struct explanation *explanation, struct error *err);
