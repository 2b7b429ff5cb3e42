/* Domains in their one spelling: lower case, with xn-- labels (IDNA2008) and no final dot. */
#pragma once

#include "base/buf.h"

#define DOMAIN_MAX 253

enum domain_flaw {
	DOMAIN_SOUND,
	DOMAIN_EMPTY_LABEL,
	DOMAIN_BAD_CHARACTER,
	DOMAIN_BAD_UNICODE,
	DOMAIN_TOO_LONG,
	DOMAIN_NO_MEMORY,
};

/* With a flaw, it holds the labels to the right of the flaw: the parents can still be listed. */
struct domain {
	enum domain_flaw flaw;
	size_t start;
	char scratch[DOMAIN_MAX];
};

void domain_fold(struct slice text, struct domain *domain_r);

static inline struct slice domain_slice(const struct domain *domain)
{
	return slice_make(domain->scratch + domain->start, DOMAIN_MAX - domain->start);
}

/* Each takes a folded domain. */
bool domain_is_gmail(struct slice domain);
bool domain_is_international(struct slice domain);
/* Appends it in Unicode, or as it is if it cannot be decoded. */
void domain_append_unicode(struct buf *out, struct slice domain);
/* Appends an entry with its domain in Unicode. It appends nothing if there is no international one. */
void entry_append_unicode(struct buf *out, struct slice entry);
