/* Knows the entries that would block too much. Safe to read from many threads. */
#pragma once

#include "blocklist/mail/digest.h"
#include "blocklist/mail/entry.h"

struct wide_guard;

/* `protect` names the site's own domains, as entry_parse() spells them. */
int wide_guard_create(char *const *protect, size_t count, struct wide_guard **guard_r, struct error *err);
void wide_guard_destroy(struct wide_guard **guard);

/* Each returns NULL, or a constant phrase that says what would be blocked. An ENTRY_ADDRESS is never too wide. */
const char *wide_guard_entry(const struct wide_guard *guard, const struct entry *entry);
const char *wide_guard_name(const struct wide_guard *guard, const struct entry *entry);
const char *wide_guard_pattern(const struct wide_guard *guard, const struct entry *entry);
/* For the expression of a line of patterns. */
const char *wide_guard_regex(const struct wide_guard *guard, struct slice regex, bool is_host);
const char *wide_guard_digest(const struct wide_guard *guard, enum digest_kind kind, struct key128 key);

/* The end of a folded domain that its owner has registered; the whole of it if it is a public suffix. */
const char *domain_registered(const char *domain);
/* Whether the domain is itself an ICANN public suffix, such as com.ar, or a single label. */
bool domain_is_public_suffix(struct slice domain);
