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
	bool failed, shadow, by_hand, wrapped, is_ok, cannot_permit;
	bool is_any; /* its entry is `*` */
	bool by_route; /* it is of a scope at the end of the recipient's route, for which nothing is allowed */
	uint64_t made_at; /* 0 unless a person made it */
	struct span entry, rule, scope, listed_for;
	struct slice value;
	size_t next; /* the place of the next hit on the same mail or value, from 1; or 0 */

	/* From precedence_prepare(). */
	struct span address; /* a sender's value in one spelling, in the weighing's addresses */
	enum lift lift;
	const struct hit *allow; /* of a block, the one that comes nearest to lifting it; of an allow, the next one */
};

struct weighing {
	const struct config *config;
	struct hit *hits;
	const struct buf *texts;
	size_t first; /* like `next` */
	bool with_shadow;
	bool spares_recipient; /* it is among `exempt-recipients` */
	bool is_lone_value; /* so a header's address is taken to be the envelope sender too */
	const char *failure;

	/* From precedence_prepare(). */
	struct buf *addresses;
	const struct hit *allows;
	bool allow_failed, proof_counts;

	/* For each precedence_decide(). */
	enum part part;
	bool proved;
	struct buf *headers; /* or NULL */
};

/* Works out which allow lifts which block. `search` is working memory. A lack of memory shows in the addresses. */
void precedence_prepare(struct weighing *weighing, struct search *search);
/* Returns the block that decides, or NULL. */
const struct hit *precedence_decide(const struct weighing *weighing, struct verdict *verdict_r);
void precedence_take(const struct weighing *weighing, const struct hit *hit, struct verdict *verdict);
