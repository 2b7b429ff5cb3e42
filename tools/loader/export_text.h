/* A list's entries as text for other programs. */
#pragma once

#include "blocklist/state/lists/view.h"

/*
 * `format` is plain, csv or access. It fails, having written nothing, if an entry has no text or the format cannot say
 * what one means. Listings for a scope are left out.
 */
int export_text(const struct view *view, const struct list *list, const char *format,
		int (*write)(struct slice bytes, struct error *err), struct error *err);
