#pragma once

#include "blocklist/state/changes/record.h"
#include "blocklist/state/lists/view.h"

/* Within a turn to change, makes the list's pause end at `change->after`, and logs that. It sets the change's id. */
int pause_change(const struct view *view, const struct list *list, struct change_record *change, struct error *err);
