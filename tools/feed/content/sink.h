/* Where a format's reader puts its items. */
#pragma once

#include "tools/feed/reader.h"

struct sink {
	feed_visitor *visit;
	void *context;
	struct error *err;
	uint64_t line; /* of the items that follow; and of the cause, when a reader fails */
	bool allows;
};

static inline int sink_entry(struct sink *sink, struct slice text, enum mark mark)
{
	return sink->visit(sink->context, &(struct feed_item){ text, sink->line, mark }, sink->err);
}

static inline int sink_skip(struct sink *sink, struct slice text, const char *cause)
{
	return sink->visit(sink->context, &(struct feed_item){ text, sink->line, MARK_LISTED, cause }, sink->err);
}
