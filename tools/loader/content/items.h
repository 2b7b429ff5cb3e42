/* Items that are kept for later, in a buffer in which each is followed by its text. */
#pragma once

#include "base/buf.h"
#include "tools/loader/content/sink.h"

/* A feed_visitor whose context is the buffer. */
static inline int items_keep(void *items, const struct feed_item *item, struct error *err)
{
	char *space = buf_reserve(items, sizeof(*item) + item->text.len);

	if (!space)
		return error_no_memory(err);
	/* The text goes first, since reading an item that has only just been written stalls the processor. */
	memcpy(space + sizeof(*item), item->text.len ? item->text.data : "", item->text.len);
	memcpy(space, item, sizeof(*item));
	((struct buf *)items)->len += sizeof(*item) + item->text.len;
	return 0;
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
