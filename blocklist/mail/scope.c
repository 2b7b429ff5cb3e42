#include "blocklist/mail/scope.h"

#include "base/words.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/local.h"
#include "blocklist/mail/mailbox.h"
#include "blocklist/mail/simple.h"

static bool spell_scope(struct slice text, struct entry *scope_r)
{
	struct scopes scopes;

	if (entry_parse(text, scope_r) || !(scope_r->kind & (ENTRY_ADDRESS | ENTRY_AT_DOMAIN | ENTRY_DOMAIN)) ||
	    has_char(text, '*') || (scope_r->kind != ENTRY_ADDRESS && !strchr(scope_r->text, '.')))
		return false;
	scopes_of(entry_slice(scope_r), "+", &scopes);
	if (scopes.count < 2)
		return false;
	if (scope_r->kind == ENTRY_ADDRESS && scopes.count > 2)
		entry_set(scope_r, ENTRY_ADDRESS, scopes.items[scopes.count - 3]);
	else
		entry_set(scope_r, ENTRY_DOMAIN, scopes.items[0]);
	return true;
}

/* What one BATV signature wraps may be another, or no mailbox at all. */
static bool is_final(struct slice spelling)
{
	struct entry again;

	return spell_scope(spelling, &again) && slice_equal(entry_slice(&again), spelling);
}

int scope_parse(struct slice text, struct entry *scope_r, struct error *err)
{
	struct simple_address address;
	char lower[SIMPLE_MAX];

	if (simple_address_fold(text, lower, &address) && address.canonical && !address.tagged) {
		entry_set(scope_r, ENTRY_ADDRESS, slice_make(lower, text.len));
		return 0;
	}
	if (spell_scope(text, scope_r) && (slice_equal(entry_slice(scope_r), text) || is_final(entry_slice(scope_r))))
		return 0;
	return error_code(err, EINVAL,
			  "'%.*s' is no mailbox or domain; give one such as bob@example.org or example.org",
			  (int)smaller(text.len, 200), text.data ? text.data : "");
}

int scope_parse_untagged(struct slice text, struct entry *scope_r, struct error *err)
{
	struct entry given;

	if (scope_parse(text, scope_r, err) < 0)
		return -1;
	if (slice_equal(entry_slice(scope_r), text) || entry_parse(text, &given) || !strchr(given.text + 1, '+') ||
	    strchr(scope_r->text + 1, '+'))
		return 0;
	return error_code(err, EINVAL,
			  "'%s' has a + tag, but a scope covers every tag of its mailbox; if that is meant, give %s",
			  given.text, scope_r->text);
}

enum level scope_level(struct slice scope)
{
	return !scope.len ? LEVEL_SITE : has_char(scope, '@') ? LEVEL_MAILBOX : LEVEL_DOMAIN;
}

bool scope_covers(struct slice outer, struct slice inner)
{
	return slice_equal(outer, inner) || slice_equal(outer, after_last(inner, '@'));
}

static void add_mailbox(struct scopes *scopes, struct slice given, struct slice domain)
{
	bool gmail = domain_is_gmail(domain);
	char *start = scopes->text[scopes->count];
	struct local local;

	if (local_fold(given, gmail, &local) != LOCAL_SOUND)
		return;
	domain = gmail ? slice_of("gmail.com") : domain;

	char *end = mempcpy(mempcpy(mempcpy(start, local.text, local.len), "@", 1), domain.data, domain.len);
	struct slice scope = slice_make(start, (size_t)(end - start));

	if (!scopes->count || !slice_equal(scopes->items[scopes->count - 1], scope))
		scopes->items[scopes->count++] = scope;
}

static void add_scopes(struct scopes *scopes, struct slice address, const char *delimiters)
{
	char scratch[MAILBOX_WRITTEN_MAX];

	if (!address.len || address.len > sizeof(scratch))
		return;

	struct mailbox mailbox = mailbox_parse_sender(address, scratch);
	struct slice local = local_without_batv(mailbox.local), locals[3];
	struct domain domain;

	domain_fold(mailbox.has_at ? mailbox.domain : mailbox.local, &domain);
	if (domain.flaw != DOMAIN_SOUND)
		return;
	for (size_t i = 0, count = mailbox.has_at ? local_mailboxes(local, delimiters, locals) : 0; i < count; i++)
		add_mailbox(scopes, locals[i], domain_slice(&domain));
	slice_copy(domain_slice(&domain), scopes->text[scopes->count], sizeof(scopes->text[0]));
	scopes->items[scopes->count] = slice_of(scopes->text[scopes->count]);
	scopes->count++;
}

void scopes_of(struct slice address, const char *delimiters, struct scopes *scopes_r)
{
	scopes_r->count = 0;
	add_scopes(scopes_r, address, delimiters);
	scopes_r->items[scopes_r->count++] = slice_of("");
}

void scopes_add_mailbox(struct scopes *scopes, struct slice mailbox, const char *delimiters)
{
	size_t own = --scopes->count;
	struct slice *items = scopes->items;

	add_scopes(scopes, mailbox, delimiters);
	if (own && scopes->count > own) {
		struct slice domain = items[own - 1];

		memmove(items + own - 1, items + own, (scopes->count - own - 1) * sizeof(*items));
		items[scopes->count - 2] = domain;
		scopes->count -= slice_equal(domain, items[scopes->count - 1]);
	}
	items[scopes->count++] = slice_of("");
}

bool scope_holds(struct slice scope, struct slice party)
{
	struct scopes scopes;

	scopes_of(party, "+", &scopes);
	for (size_t i = 0; i + 1 < scopes.count; i++)
		if (slice_equal(scopes.items[i], scope))
			return true;
	return false;
}
