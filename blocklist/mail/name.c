/* Entries that are addresses, domains or local parts. */
#include "blocklist/mail/entry.h"

#include "blocklist/mail/classify.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/local.h"
#include "blocklist/mail/mailbox.h"
#include "blocklist/mail/simple.h"
#include "blocklist/mail/syntax.h"

/* Room for a long name before the longest address. */
#define WRITTEN_MAX 2048

_Static_assert(LOCAL_MAX + 1 + DOMAIN_MAX <= ENTRY_MAX, "any address fits an entry");

static const char too_long[] = "too long for an address or a domain";
static const char ip_address[] = "an IP address, which is not a sender";
static const char odd_wildcard[] = "a wildcard other than *@domain, *.domain, *@*.domain or user@*";
static const char digest[] = "a digest, which only a feed can hold";
static const char no_memory[] = "out of memory";

static const char *const mailbox_causes[] = {
	[MAILBOX_SPACES] = "several words, not one address or domain",
	[MAILBOX_SEVERAL] = "more than one @",
	[MAILBOX_UNBALANCED] = "a quote or bracket without its partner",
	[MAILBOX_PUNCTUATION] = "punctuation that no address or domain has",
};

static const char *const domain_causes[] = {
	[DOMAIN_EMPTY_LABEL] = "a domain with a part missing",
	[DOMAIN_BAD_CHARACTER] = "a character that no domain has",
	[DOMAIN_BAD_UNICODE] = "not a valid international domain",
	[DOMAIN_TOO_LONG] = too_long,
	[DOMAIN_NO_MEMORY] = no_memory,
};

static const char *const local_causes[] = {
	[LOCAL_EMPTY] = "an address with no local part",
	[LOCAL_TOO_LONG] = too_long,
	[LOCAL_NOT_UTF8] = "bytes that are not UTF-8",
	[LOCAL_UNPRINTABLE] = "a control character or an invisible one",
	[LOCAL_NO_MEMORY] = no_memory,
};

static const char *read_domain(struct slice text, struct domain *domain)
{
	domain_fold(text, domain);
	if (domain->flaw != DOMAIN_SOUND)
		return has_char(text, '*') || has_char(text, '?') ? odd_wildcard : domain_causes[domain->flaw];

	struct slice folded = domain_slice(domain);

	for (size_t i = folded.len; i && folded.data[i - 1] != '.'; i--)
		if (ascii_is_letter(folded.data[i - 1]))
			return NULL;
	return "a domain whose last part has no letter";
}

static void compose(struct entry *entry, enum entry_kind kind, struct slice local, char sign, struct slice domain)
{
	char *end = mempcpy(entry->text, local.data, local.len);

	if (sign)
		*end++ = sign;
	end = mempcpy(end, domain.data, domain.len);
	*end = '\0';
	entry->kind = kind;
	entry->is_host = false;
	entry->len = (uint16_t)(end - entry->text);
}

static const char *parse_domain(struct slice text, bool after_at, struct entry *entry)
{
	bool subdomains = take_prefix(&text, "*.") || (!after_at && take_prefix(&text, "."));
	struct domain domain;
	const char *cause = read_domain(text, &domain);

	if (cause)
		return cause;
	if (subdomains)
		compose(entry, ENTRY_SUBDOMAINS, slice_of(""), '.', domain_slice(&domain));
	else if (after_at)
		compose(entry, ENTRY_AT_DOMAIN, slice_of(""), '@', domain_slice(&domain));
	else if (is_digest(domain_slice(&domain)))
		return digest;
	else
		compose(entry, ENTRY_DOMAIN, slice_of(""), '\0', domain_slice(&domain));
	return NULL;
}

static const char *parse_address(const struct mailbox *mailbox, struct entry *entry)
{
	bool anywhere = !mailbox->domain.len || slice_is_word(mailbox->domain, "*");
	struct domain domain = { .start = DOMAIN_MAX };
	const char *cause = anywhere ? NULL : read_domain(mailbox->domain, &domain);

	if (cause)
		return cause;

	bool gmail = domain_is_gmail(domain_slice(&domain));
	struct local local;
	enum local_flaw flaw = local_fold(mailbox->local, gmail, &local);

	if (flaw != LOCAL_SOUND)
		return local_causes[flaw];
	compose(entry, anywhere ? ENTRY_LOCAL : ENTRY_ADDRESS, local_slice(&local), '@',
		gmail ? slice_of("gmail.com") : domain_slice(&domain));
	return NULL;
}

static const char *parse_mailbox(const struct mailbox *mailbox, struct entry *entry)
{
	if (is_ip_address(mailbox->has_at ? mailbox->domain : mailbox->local))
		return ip_address;
	if (mailbox->flaw != MAILBOX_SOUND)
		return mailbox_causes[mailbox->flaw];
	if (!mailbox->has_at && mailbox->bracketed)
		return mailbox->local.len ? "no address between the brackets"
					  : "the null sender, which nothing matches";
	if (!mailbox->has_at)
		return parse_domain(mailbox->local, false, entry);
	if (mailbox->wildcard)
		return slice_is_word(mailbox->local, "*") ? parse_domain(mailbox->domain, true, entry) : odd_wildcard;
	return parse_address(mailbox, entry);
}

const char *entry_spell_name(struct slice text, struct entry *entry_r)
{
	char scratch[WRITTEN_MAX];

	if (text.len > sizeof(scratch))
		return too_long;

	if (slice_starts_with_word(text, "mailto:")) {
		text.len = before_first(text, '?').len;
		if (has_char(text, '%'))
			return "a mailto: link with % escapes";
	}

	struct mailbox mailbox = mailbox_parse(text, scratch);

	/* Empty quotes before the @ must not come to mean the whole domain. */
	if (mailbox.flaw == MAILBOX_SOUND && mailbox.has_at && !mailbox.local.len && !has_char(text, '"'))
		return is_ip_address(mailbox.domain) ? ip_address : parse_domain(mailbox.domain, true, entry_r);
	return parse_mailbox(&mailbox, entry_r);
}

/* Real lists are full of Gmail addresses with dots, so those too stay on the tuned path. */
const char *entry_parse(struct slice text, struct entry *entry_r)
{
	struct simple_address simple;
	char lower[SIMPLE_MAX];

	if (!simple_address_fold(text, lower, &simple))
		return entry_parse_plain(text, entry_r);

	struct slice local = slice_make(lower, simple.at);
	struct slice domain = slice_make(lower + simple.at + 1, text.len - simple.at - 1);

	if (simple.gmail) {
		domain = slice_of("gmail.com");
		local.len = 0;
		for (size_t i = 0; i < simple.at; i++) {
			lower[local.len] = lower[i];
			local.len += lower[i] != '.';
		}
	}
	compose(entry_r, ENTRY_ADDRESS, local, '@', domain);
	return local.len ? NULL : local_causes[LOCAL_EMPTY];
}
