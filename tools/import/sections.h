/* The file that an import adds to the configuration. Its comments tell the next import where each table stood. */
#pragma once

#include "tools/import/plan.h"

void sections_write(const struct plan *plan, struct buf *out);

/*
 * Puts the tables that an earlier import moved back into their places in the plan, with their lists' names. `text` is
 * the file that it wrote. A table whose section is no longer in the configuration is forgotten.
 */
int sections_recall(struct plan *plan, struct slice text, const struct config *config, struct error *err);
