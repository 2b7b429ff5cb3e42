#pragma once

#include "blocklist/service/core/caller.h"
#include "blocklist/state/changes/record.h"
#include "blocklist/state/lists/view.h"

/*
 * Fails with EBUSY if the change can no longer be undone, and with EPERM if the caller may not. A later change that is
 * in the way is not sought, since `force` overrides it.
 */
int undo_check(const struct view *view, const struct caller *caller, const struct change_record *change,
	       struct error *err);
