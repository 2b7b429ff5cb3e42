#include "blocklist/mail/search.h"

#include <stdlib.h>

#include "base/text.h"
#include "blocklist/mail/address.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/local.h"
#include "blocklist/mail/simple.h"
#include "blocklist/mail/wide.h"

#define FOLDED_AT_ONCE 64

/* One address on its way to keys. */
struct speller {
	struct search *search;
	unsigned kinds;
	bool wrapped, routed, failed;
	size_t first_key;
	struct slice locals[3]; /* as seen, without a BATV tag, and without any tag; each only if it differs */
	size_t local_count;
	struct slice seen_domain;
	struct domain domain;
	bool gmail;
};

static __attribute__((noinline)) bool grow_keys(struct search *search, size_t needed)
{
	struct error ignored;

	return array_reserve(&search->keys, &search->capacity, needed, sizeof(*search->keys), &ignored) == 0;
}

static inline bool reserve_keys(struct search *search, size_t extra)
{
	return search->count + extra <= search->capacity || grow_keys(search, search->count + extra);
}

bool search_append(struct search *search, struct search_key key, struct slice text)
{
	key.text_at = (uint32_t)search->text.len;
	key.text_len = (uint16_t)text.len;
	if (!key.entry_len) {
		key.entry_at = key.text_at;
		key.entry_len = key.text_len;
	}
	buf_append_slice(&search->text, text);
	if (search->text.failed || search->text.len > UINT32_MAX || !reserve_keys(search, 1))
		return false;
	search->keys[search->count++] = key;
	return true;
}

/* Adds the text as a key, unless this address has it already. A publisher's spelling is of the key before it. */
static void add_key(struct speller *speller, enum entry_kind kind, struct slice text)
{
	struct search *search = speller->search;
	struct search_key key = { .kind = (uint16_t)kind, .wrapped = speller->wrapped, .routed = speller->routed };

	if (!(speller->kinds & kind) || text.len > ENTRY_MAX)
		return;
	/* Parents differ in length, and there may be hundreds. */
	for (size_t i = speller->first_key; !(kind & (ENTRY_DOMAIN | ENTRY_SUBDOMAINS)) && i < search->count; i++)
		if (slice_equal(search_key_text(search, &search->keys[i]), text))
			return;
	if (kind == ENTRY_PUBLISHED && search->count) {
		key.entry_at = search->keys[search->count - 1].entry_at;
		key.entry_len = search->keys[search->count - 1].entry_len;
	}
	speller->failed |= !search_append(search, key, text);
}

static struct slice join(struct speller *speller, struct slice local, const char *sign, struct slice domain,
			 bool in_unicode)
{
	struct buf *out = &speller->search->spelling;

	buf_clear(out);
	buf_append_slice(out, local);
	buf_append_string(out, sign);
	if (in_unicode)
		domain_append_unicode(out, domain);
	else
		buf_append_slice(out, domain);
	speller->failed |= out->failed;
	return buf_slice(out);
}

static bool fold(struct speller *speller, struct slice text, bool without_dots, struct local *local_r)
{
	enum local_flaw flaw = local_fold(text, without_dots, local_r);

	speller->failed |= flaw == LOCAL_NO_MEMORY;
	return flaw == LOCAL_SOUND;
}

static void add_published_addresses(struct speller *speller, struct slice seen)
{
	struct slice domain = domain_slice(&speller->domain);
	struct local lower;

	add_key(speller, ENTRY_PUBLISHED, join(speller, seen, "@", speller->seen_domain, false));
	if (!fold(speller, seen, false, &lower))
		return;
	add_key(speller, ENTRY_PUBLISHED, join(speller, local_slice(&lower), "@", domain, false));
	if (domain_is_international(domain))
		add_key(speller, ENTRY_PUBLISHED, join(speller, local_slice(&lower), "@", domain, true));
}

static void add_addresses(struct speller *speller)
{
	struct slice domain = speller->gmail ? slice_of("gmail.com") : domain_slice(&speller->domain);
	struct local local;

	for (size_t i = 0; i < speller->local_count; i++) {
		if (!fold(speller, speller->locals[i], speller->gmail, &local))
			continue;
		add_key(speller, ENTRY_ADDRESS, join(speller, local_slice(&local), "@", domain, false));
		if (speller->kinds & ENTRY_PUBLISHED)
			add_published_addresses(speller, speller->locals[i]);
	}
}

static void add_domain(struct speller *speller, struct slice domain)
{
	add_key(speller, ENTRY_DOMAIN, domain);
	if ((speller->kinds & ENTRY_PUBLISHED) && domain_is_international(domain) && !domain_is_public_suffix(domain))
		add_key(speller, ENTRY_PUBLISHED, join(speller, slice_of(""), "", domain, true));
}

static void add_parent(struct speller *speller, struct slice parent)
{
	add_key(speller, ENTRY_SUBDOMAINS, join(speller, slice_of(""), ".", parent, false));
	add_domain(speller, parent);
}

static void add_domains(struct speller *speller)
{
	struct slice domain = domain_slice(&speller->domain);

	if (speller->domain.flaw == DOMAIN_SOUND) {
		struct slice twin = slice_of(slice_is_word(domain, "gmail.com") ? "@googlemail.com" : "@gmail.com");

		add_key(speller, ENTRY_AT_DOMAIN, join(speller, slice_of(""), "@", domain, false));
		if (speller->gmail)
			add_key(speller, ENTRY_AT_DOMAIN, twin);
		add_domain(speller, domain);
		if (speller->gmail)
			add_domain(speller, slice_skip(twin, 1));
	} else if (domain.len) {
		add_parent(speller, domain);
	}
	for (size_t i = 0; i < domain.len; i++)
		if (domain.data[i] == '.')
			add_parent(speller, slice_skip(domain, i + 1));
}

static void add_locals(struct speller *speller)
{
	struct local local;

	for (size_t i = 0; i < speller->local_count; i++)
		for (int without_dots = 0; without_dots < (speller->gmail ? 2 : 1); without_dots++)
			if (fold(speller, speller->locals[i], without_dots, &local))
				add_key(speller, ENTRY_LOCAL,
					join(speller, local_slice(&local), "@", slice_of(""), false));
}

static void note_local(struct speller *speller, struct slice local)
{
	if (!speller->local_count || speller->locals[speller->local_count - 1].len != local.len)
		speller->locals[speller->local_count++] = local;
}

static void add_mailbox(struct speller *speller, struct slice local, struct slice domain)
{
	speller->first_key = speller->search->count;
	speller->local_count = 0;
	note_local(speller, local);
	note_local(speller, local_without_batv(local));
	note_local(speller, local_without_tag(local_without_batv(local),
					      speller->search->delimiters ? speller->search->delimiters : "+"));
	speller->seen_domain = domain;
	domain_fold(domain, &speller->domain);
	speller->failed |= speller->domain.flaw == DOMAIN_NO_MEMORY;
	speller->gmail = speller->domain.flaw == DOMAIN_SOUND && domain_is_gmail(domain_slice(&speller->domain));

	if ((speller->kinds & ENTRY_ADDRESS) && speller->domain.flaw == DOMAIN_SOUND)
		add_addresses(speller);
	if (speller->kinds & (ENTRY_AT_DOMAIN | ENTRY_DOMAIN | ENTRY_SUBDOMAINS))
		add_domains(speller);
	if (speller->kinds & ENTRY_LOCAL)
		add_locals(speller);
}

static void add_inner(struct speller *speller, const struct mailbox *inner)
{
	speller->wrapped = true;
	speller->first_key = speller->search->count;
	if (speller->kinds & ENTRY_SUBJECT) {
		struct address address = address_of_mailbox(inner);

		add_key(speller, ENTRY_SUBJECT, slice_of(address.text));
	}
	add_mailbox(speller, inner->local, inner->domain);
}

static unsigned with_implied(unsigned kinds)
{
	kinds |= kinds & ENTRY_PATTERNS ? ENTRY_SUBJECT : 0;
	return kinds & ENTRY_PUBLISHED ? kinds | ENTRY_ADDRESS | ENTRY_DOMAIN : kinds;
}

int search_add_plain(struct search *search, struct slice address, unsigned kinds, struct error *err)
{
	struct speller speller = { .search = search, .kinds = with_implied(kinds) };

	buf_clear(&search->parsed);

	char *space = buf_reserve(&search->parsed, address.len);

	if (!space)
		return error_no_memory(err);

	struct mailbox mailbox = mailbox_parse_sender(address, space);

	if (!mailbox.has_at && !mailbox.local.len)
		add_key(&speller, ENTRY_NULL, slice_of("<>"));
	add_mailbox(&speller, mailbox.local, mailbox.domain);
	for (int i = 0; i <= SEARCH_WRAPPERS_MAX; i++) {
		bool is_last = i == SEARCH_WRAPPERS_MAX;

		if (local_follow_route(mailbox.local, is_last ? ROUTE_HOPS_MAX : 1, &mailbox.local, &mailbox.domain))
			speller.routed = true;
		else if (is_last || !local_unwrap(local_without_batv(mailbox.local), &mailbox.local, &mailbox.domain))
			break;
		add_inner(&speller, &mailbox);
	}
	return speller.failed ? error_no_memory(err) : 0;
}

/* Writes the key whether or not it is wanted, which spares a branch. */
static inline struct search_key *put_key(struct search_key *key, unsigned kinds, enum entry_kind kind, size_t from,
					 size_t to)
{
	*key = (struct search_key){ (uint32_t)from,        (uint32_t)from, (uint16_t)(to - from),
				    (uint16_t)(to - from), (uint16_t)kind, false };
	return key + ((kinds & kind) != 0);
}

/* Every key of an ordinary address is a piece of it, and it already stands in the text at `start`. */
static void add_ordinary(struct search *search, size_t start, size_t len, const struct simple_address *address,
			 unsigned kinds)
{
	struct search_key *key = search->keys + search->count;
	size_t at = start + address->at, end = start + len;

	key = put_key(key, kinds, ENTRY_ADDRESS, start, end);
	if (kinds & ENTRY_PLAIN_KINDS & ~ENTRY_ADDRESS) {
		key = put_key(key, kinds, ENTRY_AT_DOMAIN, at, end);
		key = put_key(key, kinds, ENTRY_DOMAIN, at + 1, end);
		for (uint64_t dots = address->domain_dots; dots; dots &= dots - 1) {
			size_t dot = start + (size_t)__builtin_ctzll(dots);

			key = put_key(key, kinds, ENTRY_SUBDOMAINS, dot, end);
			key = put_key(key, kinds, ENTRY_DOMAIN, dot + 1, end);
		}
		key = put_key(key, kinds, ENTRY_LOCAL, start, at + 1);
	}
	search->count = (size_t)(key - search->keys);
}

static int add_batch(struct search *search, const struct slice *addresses, size_t count, unsigned kinds, size_t *ends_r,
		     struct error *err)
{
	struct simple_address folded[FOLDED_AT_ONCE];
	char *lower = buf_reserve(&search->text, count * SIMPLE_MAX);
	size_t start = search->text.len;

	if (!lower || start > UINT32_MAX - count * SIMPLE_MAX)
		return error_no_memory(err);
	simple_addresses_fold(cpu_level(), addresses, count, lower, folded);
	search->text.len += count * SIMPLE_MAX;
	for (size_t i = 0; i < count; i++) {
		const struct simple_address *simple = &folded[i];

		/* At most every other byte is a dot, which gives two keys. */
		if (!reserve_keys(search, SIMPLE_MAX + 4))
			return error_no_memory(err);
		if (!search->delimiters && simple->at && !simple->tagged && !simple->gmail &&
		    !((kinds & ENTRY_PUBLISHED) && (simple->had_capitals || domain_is_international(addresses[i]))))
			add_ordinary(search, start + i * SIMPLE_MAX, addresses[i].len, simple, with_implied(kinds));
		else if (search_add_plain(search, addresses[i], kinds, err) < 0)
			return -1;
		ends_r[i] = search->count;
	}
	return 0;
}

int search_add_many(struct search *search, const struct slice *addresses, size_t count, unsigned kinds, size_t *ends_r,
		    struct error *err)
{
	for (size_t at = 0; at < count; at += FOLDED_AT_ONCE)
		if (add_batch(search, addresses + at, smaller(count - at, FOLDED_AT_ONCE), kinds, ends_r + at, err) < 0)
			return -1;
	return 0;
}

int search_add(struct search *search, struct slice address, unsigned kinds, struct error *err)
{
	return add_batch(search, &address, 1, kinds, &(size_t){ 0 }, err);
}

int search_add_name(struct search *search, struct slice name, unsigned kinds, struct error *err)
{
	struct speller speller = { .search = search, .kinds = with_implied(kinds), .first_key = search->count };

	if ((kinds & ENTRY_LITERAL) && name.len) {
		buf_clear(&search->parsed);
		append_lower_case(&search->parsed, name);
		speller.failed = search->parsed.failed;
		add_key(&speller, ENTRY_LITERAL, buf_slice(&search->parsed));
	}
	if (speller.kinds & ENTRY_DOMAIN_KINDS) {
		domain_fold(name, &speller.domain);
		speller.failed |= speller.domain.flaw == DOMAIN_NO_MEMORY;
		add_domains(&speller);
	}
	return speller.failed ? error_no_memory(err) : 0;
}

int search_add_client(struct search *search, struct slice client, unsigned kinds, struct error *err)
{
	struct speller speller = { .search = search, .kinds = kinds };
	struct network address;
	char text[NETWORK_TEXT_MAX];

	if (network_parse(client, &address))
		return search_add_name(search, client, kinds, err);
	for (unsigned prefix = address.prefix + 1U; (kinds & ENTRY_NETWORK) && prefix--;) {
		if (prefixes_have(&search->prefixes, &address, prefix)) {
			struct network network = network_widen(address, prefix);

			speller.first_key = search->count;
			add_key(&speller, ENTRY_NETWORK, slice_make(text, network_format(&network, text)));
		}
	}
	return speller.failed ? error_no_memory(err) : 0;
}

void search_spell_address(struct search *search, struct slice address, struct buf *out)
{
	buf_clear(&search->parsed);

	char *space = buf_reserve(&search->parsed, address.len);
	struct mailbox mailbox = space ? mailbox_parse_sender(address, space) : (struct mailbox){ 0 };
	struct address spelt = address_of_mailbox(&mailbox);

	out->failed |= !space;
	if (mailbox.has_at && mailbox.local.len && mailbox.domain.len && spelt.text[0]) {
		buf_append_string(out, spelt.text);
		return;
	}
	if (address.len >= 2 && address.data[0] == '<' && address.data[address.len - 1] == '>')
		address = slice_make(address.data + 1, address.len - 2);
	append_lower_case(out, address);
}

void search_clear(struct search *search)
{
	search->count = 0;
	buf_clear(&search->text);
}

void search_free(struct search *search)
{
	free(search->keys);
	buf_free(&search->text);
	buf_free(&search->parsed);
	buf_free(&search->spelling);
	*search = (struct search){ 0 };
}
