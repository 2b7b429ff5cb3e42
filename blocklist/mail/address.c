#include "blocklist/mail/address.h"

#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/local.h"
#include "blocklist/mail/pattern.h"
#include "blocklist/mail/regex.h"
#include "blocklist/mail/search.h"

struct address address_of_mailbox(const struct mailbox *mailbox)
{
	struct address address = { "" };
	struct local local = { 0 };
	struct domain domain;

	domain_fold(mailbox->domain, &domain);
	if ((!mailbox->domain.len || domain.flaw == DOMAIN_SOUND) &&
	    (!mailbox->local.len || local_fold(mailbox->local, false, &local) == LOCAL_SOUND))
		snprintf(address.text, sizeof(address.text), "%.*s%s%.*s", SLICE_ARGS(local_slice(&local)),
			 mailbox->domain.len ? "@" : "", SLICE_ARGS(domain_slice(&domain)));
	return address;
}

struct address address_of(struct slice text)
{
	char scratch[MAILBOX_WRITTEN_MAX];
	struct address address;

	if (entry_fold_simple_address(text, address.text)) {
		address.text[text.len] = '\0';
		return address;
	}

	struct mailbox mailbox = mailbox_parse_sender(text.len <= sizeof(scratch) ? text : slice_of(""), scratch);

	return address_of_mailbox(&mailbox);
}

struct address address_at_end_of_route(struct slice text)
{
	char scratch[MAILBOX_WRITTEN_MAX];

	if (text.len > sizeof(scratch) || entry_fold_simple_address(text, scratch))
		return (struct address){ "" };

	struct mailbox mailbox = mailbox_parse_sender(text, scratch);

	return local_follow_route(mailbox.local, ROUTE_HOPS_MAX, &mailbox.local, &mailbox.domain)
		       ? address_of_mailbox(&mailbox)
		       : (struct address){ "" };
}

struct address address_lasting(struct slice text)
{
	AUTO(search_free) struct search search = { 0 };
	struct address address = { "" };
	struct error ignored;

	if (search_add(&search, text, ENTRY_ADDRESS, &ignored) == 0 && search.count)
		slice_copy(search_key_entry(&search, &search.keys[search.count - 1]), address.text,
			   sizeof(address.text));
	return address;
}

struct address address_under(struct slice text)
{
	struct address address = { "" };
	struct entry entry;

	if (!entry_parse(text, &entry))
		snprintf(address.text, sizeof(address.text), "%s%.*s",
			 entry.kind == ENTRY_AT_DOMAIN    ? "-"
			 : entry.kind == ENTRY_SUBDOMAINS ? "-@0"
			 : entry.kind == ENTRY_DOMAIN     ? "-@"
							  : "",
			 SLICE_ARGS(entry_slice(&entry)));
	return address;
}

static bool pattern_matches(struct slice entry, struct slice address)
{
	AUTO(regex_matcher_free) struct regex_matcher matcher = { 0 };
	AUTO(buf_free) struct buf regex = { 0 };
	struct error ignored;

	pattern_to_regex(entry, &regex);

	pcre2_code *code = regex_compile(buf_slice(&regex), &ignored);
	bool matches = code && regex_match(&matcher, code, slice_of(address_of(address).text), &ignored) > 0;

	pcre2_code_free(code);
	return matches;
}

bool entry_matches(struct slice entry, struct slice address)
{
	AUTO(search_free) struct search search = { 0 };
	struct error ignored;

	if (slice_is_word(entry, "*"))
		return true;
	if (entry_is_pattern(entry))
		return pattern_matches(entry, address);
	search_add(&search, address, ENTRY_PLAIN_KINDS | ENTRY_NULL, &ignored);
	for (size_t i = 0; i < search.count && !search.keys[i].wrapped; i++)
		if (slice_equal(search_key_entry(&search, &search.keys[i]), entry))
			return true;
	return false;
}

bool entry_covers_domain(struct slice entry, struct slice domain)
{
	static const char *const locals[] = { "q", "7z.x-k_w94jv" };
	char address[ENTRY_MAX + 1];

	for (size_t i = 0; i < COUNT_OF(locals); i++) {
		snprintf(address, sizeof(address), "%s@%.*s", locals[i], SLICE_ARGS(domain));
		if (!entry_matches(entry, slice_of(address)))
			return false;
	}
	return true;
}

/* Within each sort the longer entry comes first, as `@example.com`, `example.com` and `.com` do. */
unsigned entry_rank(struct slice entry)
{
	enum { ADDRESS, DOMAIN, LOCAL, PATTERN, ANY } sort = DOMAIN;

	if (slice_is_word(entry, "*") || entry_is_pattern(entry))
		return (entry.len == 1 ? ANY : PATTERN) * (ENTRY_MAX + 1);
	if (slice_is_word(entry, "<>") || (has_char(entry, '@') && entry.data[0] != '@'))
		sort = after_last(entry, '@').len ? ADDRESS : LOCAL;
	return sort * (ENTRY_MAX + 1) + ENTRY_MAX - (unsigned)entry.len;
}
