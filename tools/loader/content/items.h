/* Items that are kept for later, in a buffer in which each is followed by its text. */
#pragma once

#include "base/buf.h"
#include "tools/loader/content/sink.h"

/* A feed_visitor whose context is the buffer. */
static inline int items_keep(void *items, const struct feed_item *item, struct error *err)
{
	buf_append(items, item, sizeof(*item));
	buf_append_slice(items, item->text);
	return buf_check(items, err);
}

/* Takes the next off `rest`. False at the end. */
static inline bool items_take(struct slice *rest, struct feed_item *item_r)
{
	if (!rest->len)
		return false;
	memcpy(item_r, rest->data, sizeof(*item_r));
	item_r->text.data = rest->data + sizeof(*item_r);
	*rest = slice_skip(*rest, sizeof(*item_r) + item_r->text.len);
	return true;
}
