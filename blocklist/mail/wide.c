#include "blocklist/mail/wide.h"

#include <libpsl.h>
#include <stdlib.h>
#include <xxhash.h>

#include "blocklist/mail/classify.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/pattern.h"
#include "blocklist/mail/providers.h"
#include "blocklist/mail/regex.h"
#include "blocklist/mail/syntax.h"

static const char largest_suffixes[] = "com net org";

enum cause { NOT_WIDE, PROVIDER, PROTECTED, LARGE_SUFFIX };

static const char *const phrases[] = {
	[PROVIDER] = "the whole of a large mailbox provider",
	[PROTECTED] = "the whole of a protected domain",
	[LARGE_SUFFIX] = "the whole of .com, .net or .org",
};

/* One open-addressed table holds each wide entry under its hash and under each of its digests. */
struct wide_guard {
	size_t mask;
	uint8_t *causes; /* NOT_WIDE in a free slot. Most questions end in this small array. */
	struct key128 *keys;
	struct buf protect; /* the protected domains, with spaces between */
};

/* The wide entries, each as its cause in one byte, its text and a NUL. */
struct wide_texts {
	struct buf bytes;
	size_t count;
};

static void add_text(struct wide_texts *texts, enum cause cause, const char *sign, struct slice domain)
{
	for (int in_unicode = 0; in_unicode < (domain_is_international(domain) ? 2 : 1); in_unicode++) {
		buf_append_char(&texts->bytes, (char)cause);
		buf_append_string(&texts->bytes, sign);
		if (in_unicode)
			domain_append_unicode(&texts->bytes, domain);
		else
			buf_append_slice(&texts->bytes, domain);
		buf_append_char(&texts->bytes, '\0');
		texts->count++;
	}
}

static void add_domain(struct wide_texts *texts, enum cause cause, struct slice domain)
{
	add_text(texts, cause, "", domain);
	add_text(texts, cause, "@", domain);
}

static void add_parent(struct wide_texts *texts, enum cause cause, struct slice parent)
{
	add_text(texts, cause, "", parent);
	add_text(texts, cause, ".", parent);
}

/* A provider's parents are left out: whoever lists .ru means mail.ru too, but nobody means their own domain. */
static void gather(struct wide_texts *texts, char *const *protect, size_t count)
{
	struct slice word;

	for (struct slice rest = provider_names(PROVIDER_MAILBOXES); slice_next_word(&rest, " ", &word);)
		add_domain(texts, PROVIDER, word);
	for (struct slice rest = slice_of(largest_suffixes); slice_next_word(&rest, " ", &word);)
		add_parent(texts, LARGE_SUFFIX, word);
	for (size_t i = 0; i < count; i++) {
		struct slice domain = slice_of(protect[i] + (protect[i][0] == '@'));

		if (domain.data[0] != '.')
			add_domain(texts, PROTECTED, domain);
		for (size_t dot = 0; dot < domain.len; dot++)
			if (domain.data[dot] == '.')
				add_parent(texts, PROTECTED, slice_skip(domain, dot + 1));
	}
}

static struct key128 hash_text(struct slice text)
{
	XXH128_hash_t hash = XXH3_128bits(text.data, text.len);

	return (struct key128){ hash.high64, hash.low64 };
}

static size_t find_slot(const struct wide_guard *guard, struct key128 key)
{
	size_t slot = key.low & guard->mask;

	while (guard->causes[slot] != NOT_WIDE && !key128_equal(guard->keys[slot], key))
		slot = (slot + 1) & guard->mask;
	return slot;
}

static void insert(struct wide_guard *guard, struct key128 key, struct slice text)
{
	size_t slot = find_slot(guard, key);

	if (guard->causes[slot] == NOT_WIDE) {
		guard->causes[slot] = (uint8_t)text.data[-1];
		guard->keys[slot] = key;
	}
}

static int fill(struct wide_guard *guard, const struct wide_texts *texts, struct error *err)
{
	struct slice *entries = calloc(texts->count + 1, sizeof(*entries));
	struct key128 *keys = calloc(texts->count + 1, sizeof(*keys));
	const char *next = texts->bytes.data;
	int result = entries && keys ? 0 : error_no_memory(err);

	for (size_t i = 0; result == 0 && i < texts->count; i++) {
		entries[i] = slice_of(next + 1);
		next += entries[i].len + 2;
		insert(guard, hash_text(entries[i]), entries[i]);
	}
	for (enum digest_kind kind = 0; result == 0 && kind < DIGEST_KINDS; kind++) {
		result = digest_many(kind, entries, texts->count, keys, err);
		for (size_t i = 0; result == 0 && i < texts->count; i++)
			insert(guard, keys[i], entries[i]);
	}
	free(entries);
	free(keys);
	return result;
}

static struct wide_guard *allocate(size_t key_count)
{
	struct wide_guard *guard = calloc(1, sizeof(*guard));
	size_t slots = 1;

	if (!guard)
		return NULL;
	while (slots < 8 * key_count)
		slots *= 2;
	guard->mask = slots - 1;
	guard->causes = calloc(slots, sizeof(*guard->causes));
	guard->keys = malloc(slots * sizeof(*guard->keys));
	if (!guard->causes || !guard->keys)
		wide_guard_destroy(&guard);
	return guard;
}

int wide_guard_create(char *const *protect, size_t count, struct wide_guard **guard_r, struct error *err)
{
	struct wide_texts texts = { 0 };

	if (!psl_builtin())
		return error_set(err, "libpsl was built without the public suffix list; install a build that has it");
	gather(&texts, protect, count);

	struct wide_guard *guard = texts.bytes.failed ? NULL : allocate(texts.count * (DIGEST_KINDS + 1));
	int result = guard ? fill(guard, &texts, err) : error_no_memory(err);

	buf_free(&texts.bytes);
	for (size_t i = 0; result == 0 && i < count; i++) {
		buf_printf(&guard->protect, "%s%s ", protect[i][0] == '.' ? "www" : "",
			   protect[i] + (protect[i][0] == '@'));
		result = buf_check(&guard->protect, err);
	}
	if (result < 0)
		wide_guard_destroy(&guard);
	*guard_r = guard;
	return result;
}

void wide_guard_destroy(struct wide_guard **guard)
{
	if (!*guard)
		return;
	free((*guard)->causes);
	free((*guard)->keys);
	buf_free(&(*guard)->protect);
	free(*guard);
	*guard = NULL;
}

const char *wide_guard_name(const struct wide_guard *guard, const struct entry *entry)
{
	if (entry->kind == ENTRY_ADDRESS || entry->kind == ENTRY_LOCAL)
		return NULL;
	/* Hosts do call themselves `localhost` or `user`. */
	if (entry->is_host && !strchr(entry->text, '.') && !is_top_level_domain(entry_slice(entry)))
		return NULL;
	if (entry->kind == ENTRY_DOMAIN && domain_is_public_suffix(entry_slice(entry)))
		return "every domain under a public suffix";
	return phrases[guard->causes[find_slot(guard, hash_text(entry_slice(entry)))]];
}

/* One match may be a name that the pattern is aimed at. Two are not. */
static bool matches_ordinary_names(const pcre2_code *code, struct slice domains, bool is_host)
{
	static const char *const starts[2][5] = { { "anna@", "john.smith@", "maria.garcia@", "bob1984@", "lee85@" },
						  { "", "mail.", "mx1.", "out-23.", "smtp." } };
	AUTO(regex_matcher_free) struct regex_matcher matcher = { 0 };
	char sample[DOMAIN_MAX + 32];
	struct error ignored;

	for (struct slice domain; slice_next_word(&domains, " ", &domain);) {
		unsigned matches = 0;

		for (size_t i = 0; i < COUNT_OF(starts[0]); i++) {
			char *end = stpcpy(sample, starts[is_host][i]);

			slice_copy(domain, end, DOMAIN_MAX + 1);
			int found = regex_match(&matcher, code, slice_of(sample), &ignored);

			if (found < 0)
				return false;
			matches += (unsigned)found;
		}
		if (matches >= 2)
			return true;
	}
	return false;
}

const char *wide_guard_regex(const struct wide_guard *guard, struct slice regex, bool is_host)
{
	struct error ignored;
	pcre2_code *code = regex_compile(regex, &ignored);
	const char *cause = NULL;

	if (code && matches_ordinary_names(code, provider_names(PROVIDER_MAILBOXES), is_host))
		cause = "ordinary mail from a large mailbox provider";
	else if (code && matches_ordinary_names(code, buf_slice(&guard->protect), is_host))
		cause = "ordinary mail from a protected domain";
	pcre2_code_free(code);
	return cause;
}

const char *wide_guard_pattern(const struct wide_guard *guard, const struct entry *entry)
{
	AUTO(buf_free) struct buf regex = { 0 };

	pattern_to_regex(entry_slice(entry), &regex);
	return wide_guard_regex(guard, buf_slice(&regex), entry->is_host);
}

const char *wide_guard_digest(const struct wide_guard *guard, enum digest_kind kind, struct key128 key)
{
	return phrases[guard->causes[find_slot(guard, key)]];
}

const char *domain_registered(const char *domain)
{
	const char *registered = psl_registrable_domain(psl_builtin(), domain);

	return registered ? registered : domain;
}

bool domain_is_public_suffix(struct slice domain)
{
	char text[DOMAIN_MAX + 1];

	if (!has_char(domain, '.'))
		return true;
	return slice_copy(domain, text, sizeof(text)) && psl_is_public_suffix2(psl_builtin(), text, PSL_TYPE_ICANN);
}
