#include "blocklist/verdict/spf/spf.h"

#include <stdio.h>

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/mailbox.h"
#include "blocklist/verdict/spf/record.h"

/* Section 4.6.4. */
enum { LOOKUPS_MAX = 10, VOID_LOOKUPS_MAX = 2, HOSTS_MAX = 10 };
enum { LABEL_MAX = 63 };

struct name {
	char text[DOMAIN_MAX + 1]; /* in lower case; empty if DNS could not hold it */
};

/* Its steps return 1 for a match, 0 for none, and -1 once the check is over. */
struct evaluation {
	spf_lookup *look_up;
	void *context;
	struct network client;
	bool is_ipv4;
	struct slice sender, helo;
	unsigned lookups, void_lookups;
	enum spf_result ending; /* with -1: an error, or SPF_UNASKED for a lookup that is pending */
};

static int end_with(struct evaluation *evaluation, enum spf_result ending)
{
	evaluation->ending = ending;
	return -1;
}

/* A name that is too long loses labels from the left. c-ares would read a backslash as an escape. */
static struct name name_of(struct slice text)
{
	struct name name = { "" };

	text.len -= text.len && text.data[text.len - 1] == '.';
	while (text.len > DOMAIN_MAX && has_char(text, '.'))
		text = slice_skip(text, before_first(text, '.').len + 1);
	for (size_t i = 0, label = 0; i < text.len; i++) {
		bool ends_label = text.data[i] == '.';

		if (!text.data[i] || text.data[i] == '\\' ||
		    (ends_label ? !label || i + 1 == text.len : label == LABEL_MAX))
			return (struct name){ "" };
		label = ends_label ? 0 : label + 1;
		name.text[i] = ascii_lower(text.data[i]);
	}
	return has_char(text, '.') ? name : (struct name){ "" };
}

static int ask(struct evaluation *evaluation, struct name name, ns_type type, struct decoder *records_r)
{
	*records_r = (struct decoder){ slice_of("") };

	enum dns_state state = name.text[0]
				       ? evaluation->look_up(evaluation->context, name.text, type, &records_r->rest)
				       : DNS_ANSWERED;

	return state == DNS_ANSWERED ? 0 : end_with(evaluation, state == DNS_FAILED ? SPF_TEMPERROR : SPF_UNASKED);
}

/* A term's own lookup. Returns whether there are records. */
static int ask_for_term(struct evaluation *evaluation, struct name name, ns_type type, struct decoder *records_r)
{
	if (ask(evaluation, name, type, records_r) < 0)
		return -1;
	if (!records_r->rest.len && name.text[0] && ++evaluation->void_lookups > VOID_LOOKUPS_MAX)
		return end_with(evaluation, SPF_PERMERROR);
	return records_r->rest.len > 0;
}

static int count_lookup(struct evaluation *evaluation)
{
	return ++evaluation->lookups > LOOKUPS_MAX ? end_with(evaluation, SPF_PERMERROR) : 0;
}

static size_t count_records(struct decoder records)
{
	size_t count = 0;

	for (; records.rest.len && !records.failed; count++)
		decode_slice(&records);
	return count;
}

static ns_type address_type(const struct evaluation *evaluation)
{
	return evaluation->is_ipv4 ? ns_t_a : ns_t_aaaa;
}

static bool holds_client(const struct evaluation *evaluation, struct network address, const struct term *term)
{
	unsigned prefix = evaluation->is_ipv4 ? term->prefix4 : term->prefix6;

	return memcmp(network_widen(address, prefix).address, network_widen(evaluation->client, prefix).address, 16) ==
	       0;
}

static bool any_holds_client(const struct evaluation *evaluation, struct decoder addresses, const struct term *term)
{
	while (addresses.rest.len) {
		struct slice bytes = decode_slice(&addresses);
		struct network address = evaluation->client;

		memcpy(address.address + 16 - bytes.len, bytes.data, bytes.len);
		if (holds_client(evaluation, address, term))
			return true;
	}
	return false;
}

static int match_host(struct evaluation *evaluation, struct name host, const struct term *term)
{
	struct decoder addresses;

	return ask(evaluation, host, address_type(evaluation), &addresses) < 0
		       ? -1
		       : any_holds_client(evaluation, addresses, term);
}

static int match_exchangers(struct evaluation *evaluation, struct name domain, const struct term *term)
{
	struct decoder hosts;
	int found = 0;

	if (ask_for_term(evaluation, domain, ns_t_mx, &hosts) < 0)
		return -1;
	if (count_records(hosts) > HOSTS_MAX)
		return end_with(evaluation, SPF_PERMERROR);
	while (!found && hosts.rest.len)
		found = match_host(evaluation, name_of(decode_slice(&hosts)), term);
	return found;
}

/* With dots between its bytes, or in IPv6 between its hex digits. */
static struct name dotted_client(const struct evaluation *evaluation, bool for_pointer)
{
	size_t count = evaluation->is_ipv4 ? 4 : 32, len = 0;
	const uint8_t *bytes = evaluation->client.address;
	struct name name = { "" };

	for (size_t i = 0; i < count; i++) {
		size_t at = for_pointer ? count - 1 - i : i;

		len += (size_t)(evaluation->is_ipv4
					? sprintf(name.text + len, "%u.", bytes[12 + at])
					: sprintf(name.text + len, "%x.", bytes[at / 2] >> (at % 2 ? 0 : 4) & 15));
	}
	snprintf(name.text + len - 1, sizeof(".in-addr.arpa"), "%s",
		 !for_pointer          ? ""
		 : evaluation->is_ipv4 ? ".in-addr.arpa"
				       : ".ip6.arpa");
	return name;
}

/* 2 for the domain itself, 1 for a name under it, and 0 for any other. */
static int closeness(const char *name, const char *domain)
{
	size_t len = strlen(name), end = strlen(domain);

	return len < end || strcmp(name + len - end, domain) != 0 ? 0 : len == end ? 2 : name[len - end - 1] == '.';
}

static bool is_dns_error(const struct evaluation *evaluation, int result)
{
	return result < 0 && evaluation->ending == SPF_TEMPERROR;
}

/* Finds the name of the client that leads back to it, and is closest to the domain. A DNS error is no match here. */
static int find_client_name(struct evaluation *evaluation, struct name domain, int least, struct name *name_r)
{
	static const struct term exactly = { .prefix4 = 128, .prefix6 = 128 };
	struct decoder names;
	int found = ask_for_term(evaluation, dotted_client(evaluation, true), ns_t_ptr, &names);

	if (found <= 0)
		return is_dns_error(evaluation, found) ? 0 : found;
	for (int wanted = 2; wanted >= least; wanted--) {
		struct decoder rest = names;

		for (size_t i = 0; i < HOSTS_MAX && rest.rest.len; i++) {
			*name_r = name_of(decode_slice(&rest));
			found = closeness(name_r->text, domain.text) == wanted
					? match_host(evaluation, *name_r, &exactly)
					: 0;
			if (found && !is_dns_error(evaluation, found))
				return found;
		}
	}
	return 0;
}

static int append_macro(struct evaluation *evaluation, const struct piece *piece, struct name domain, struct buf *out)
{
	char letter = ascii_lower(piece->letter);
	struct slice sender = evaluation->sender, its_domain = after_last(sender, '@');
	struct name name = letter == 'i' ? dotted_client(evaluation, false) : domain;
	int known = 1;

	if (letter == 'p' &&
	    (count_lookup(evaluation) < 0 || (known = find_client_name(evaluation, domain, 0, &name)) < 0))
		return -1;
	piece_expand(piece,
		     letter == 's'   ? sender
		     : letter == 'l' ? slice_make(sender.data, sender.len - its_domain.len - 1)
		     : letter == 'o' ? its_domain
		     : letter == 'h' ? evaluation->helo
		     : letter == 'v' ? slice_of(evaluation->is_ipv4 ? "in-addr" : "ip6")
				     : slice_of(known ? name.text : "unknown"),
		     out);
	return 0;
}

/* Counts the term's lookup, and gives the name that it is about. */
static int find_target(struct evaluation *evaluation, struct slice spec, struct name domain, struct name *target_r)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct piece piece;

	for (struct slice rest = spec; rest.len && piece_take(&rest, &piece);) {
		buf_append_slice(&text, piece.text);
		if (piece.letter && append_macro(evaluation, &piece, domain, &text) < 0)
			return -1;
	}
	*target_r = spec.len ? name_of(buf_slice(&text)) : domain;
	return text.failed ? end_with(evaluation, SPF_TEMPERROR) : count_lookup(evaluation);
}

static int check_host(struct evaluation *evaluation, struct name domain, enum spf_result *result_r);

/* For include and redirect, whose target must have a record. */
static int follow(struct evaluation *evaluation, struct slice spec, struct name domain, enum spf_result *result_r)
{
	struct name target;

	if (find_target(evaluation, spec, domain, &target) < 0 || check_host(evaluation, target, result_r) < 0)
		return -1;
	return *result_r == SPF_NONE ? end_with(evaluation, SPF_PERMERROR) : 0;
}

static int match(struct evaluation *evaluation, const struct term *term, struct name domain)
{
	enum spf_result included;
	struct decoder records;
	struct name target, name;

	if (term->kind == TERM_ALL || term->kind >= TERM_REDIRECT)
		return term->kind == TERM_ALL;
	if (term->kind <= TERM_IP6)
		return evaluation->is_ipv4 == (term->kind == TERM_IP4) && holds_client(evaluation, term->address, term);
	if (term->kind == TERM_INCLUDE)
		return follow(evaluation, term->domain, domain, &included) < 0 ? -1 : included == SPF_PASS;
	if (find_target(evaluation, term->domain, domain, &target) < 0)
		return -1;
	if (term->kind == TERM_EXISTS)
		return ask_for_term(evaluation, target, ns_t_a, &records);
	if (term->kind == TERM_PTR)
		return target.text[0] ? find_client_name(evaluation, target, 1, &name) : 0;
	if (term->kind == TERM_MX)
		return match_exchangers(evaluation, target, term);
	return ask_for_term(evaluation, target, address_type(evaluation), &records) < 0
		       ? -1
		       : any_holds_client(evaluation, records, term);
}

static int check_host(struct evaluation *evaluation, struct name domain, enum spf_result *result_r)
{
	struct slice redirect = { 0 }, word;
	struct decoder records;
	struct term term;

	*result_r = SPF_NONE;
	if (ask(evaluation, domain, ns_t_txt, &records) < 0)
		return -1;
	if (!records.rest.len)
		return 0;

	struct slice terms = slice_skip(decode_slice(&records), strlen("v=spf1"));

	if (records.rest.len || !record_is_sound(terms))
		return end_with(evaluation, SPF_PERMERROR);
	while (slice_next_word(&terms, " ", &word) && term_parse(word, &term)) {
		int found = match(evaluation, &term, domain);

		*result_r = term.qualifier;
		if (found)
			return found;
		redirect = term.kind == TERM_REDIRECT ? term.domain : redirect;
	}
	*result_r = SPF_NEUTRAL;
	return redirect.len ? follow(evaluation, redirect, domain, result_r) : 0;
}

enum spf_result spf_check(const struct envelope *mail, spf_lookup *look_up, void *context)
{
	struct evaluation evaluation = { look_up, context, .helo = mail->helo.len ? mail->helo : slice_of("unknown") };
	char scratch[MAILBOX_WRITTEN_MAX], sender[MAILBOX_WRITTEN_MAX + DOMAIN_MAX + 2];
	enum spf_result result;
	struct domain domain;

	if (mail->sender.len > MAILBOX_WRITTEN_MAX || !network_of_client(mail->client, &evaluation.client))
		return SPF_NONE;

	/* It is read as the lists read it, so that the domain which is proved is the one that was allowed. */
	struct mailbox mailbox = mailbox_parse_sender(mail->sender, scratch);

	domain_fold(mailbox.has_at || mailbox.local.len ? mailbox.domain : mail->helo, &domain);
	if (domain.flaw != DOMAIN_SOUND)
		return domain.flaw == DOMAIN_NO_MEMORY ? SPF_TEMPERROR : SPF_NONE;
	mailbox.local = mailbox.local.len ? mailbox.local : slice_of("postmaster");
	snprintf(sender, sizeof(sender), "%.*s@%.*s", SLICE_ARGS(mailbox.local), SLICE_ARGS(domain_slice(&domain)));
	evaluation.sender = slice_of(sender);
	evaluation.helo.len = smaller(evaluation.helo.len, MAILBOX_WRITTEN_MAX);
	evaluation.is_ipv4 = IN6_IS_ADDR_V4MAPPED(memcpy(&(struct in6_addr){ 0 }, evaluation.client.address, 16));
	return check_host(&evaluation, name_of(domain_slice(&domain)), &result) < 0 ? evaluation.ending : result;
}
