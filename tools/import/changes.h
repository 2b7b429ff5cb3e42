/* What a plan changes in main.cf and master.cf, and the commands that do it. */
#pragma once

#include "tools/import/plan.h"

/* Rows with `setting`, `value`, `command` and, for master.cf, `service`. NULL if memory runs out. */
json_t *changes_of_plan(const struct plan *plan, bool names_site);
/* Appends one of Postfix's programs, and with `names_site` the option that names its configuration. */
void changes_append_program(const struct plan *plan, bool names_site, const char *program, struct buf *out);
