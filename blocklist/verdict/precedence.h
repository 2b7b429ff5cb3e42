/* Weighs what the lists have said of one mail, or one value, to one verdict. For the judge. */
#pragma once

#include "blocklist/verdict/verdict.h"

/* A piece of a buffer that may move. */
struct span {
	size_t at, len;
};

static inline struct slice span_in(const struct buf *buf, struct span span)
{
	return slice_make(buf_slice(buf).data + span.at, span.len);
}

/* The span is empty if memory has run out, which the buffer then shows. */
static inline struct span span_append(struct buf *buf, struct slice text)
{
	struct span span = { buf->len, text.len };

	buf_append_slice(buf, text);
	if (buf->failed)
		span.at = span.len = 0;
	return span;
}

/* What one list said, or that it failed. */
struct hit {
	const struct list *list;
	enum role role;
	enum action action; /* of a list that failed, the strongest that it could have said */
	enum level level;
	bool failed, shadow, by_hand, wrapped, is_ok;
	struct span entry, rule, scope, listed_for;
	struct slice value;
	size_t next; /* the place of the next hit on the same mail or value, from 1; or 0 */
};

struct weighing {
	const struct config *config;
	const struct hit *hits;
	const struct buf *texts;
	size_t first; /* like `next` */
	enum part part;
	bool with_shadow;
	bool spares_recipient; /* it is among `exempt-recipients` */
	const char *failure;
	struct buf *headers; /* or NULL */
};

void precedence_decide(const struct weighing *weighing, struct verdict *verdict_r);
