#include "blocklist/mail/local.h"

#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

#include "base/words.h"
#include "blocklist/mail/syntax.h"

/* Folding can shorten a text, but not to a quarter. */
#define UNFOLDED_MAX (4 * LOCAL_MAX)

enum { CAPITAL_SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2, SMALL_SIGMA = 0x3c3, NON_JOINER = 0x200c, JOINER = 0x200d };

/* A * or ? outside quotes would read as a wildcard. */
static bool needs_quotes(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!syntax_is_plain(text.data[i]) && ascii_is_among(text.data[i], " \"(),:;<>@[\\]*?"))
			return true;
	return false;
}

static enum local_flaw spell(struct slice text, struct local *local)
{
	bool quoted = needs_quotes(text);
	size_t len = quoted;

	local->text[0] = '"';
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];
		bool escaped = c == '"' || c == '\\';

		if ((uint8_t)c < ' ' || c == 0x7f)
			return LOCAL_UNPRINTABLE;
		if (len + 1 + escaped + quoted > LOCAL_MAX)
			return LOCAL_TOO_LONG;
		if (escaped)
			local->text[len++] = '\\';
		local->text[len++] = ascii_lower(c);
	}
	if (quoted)
		local->text[len++] = '"';
	local->len = len;
	return len ? LOCAL_SOUND : LOCAL_EMPTY;
}

static bool is_unprintable(ucs4_t c)
{
	return c > 0x7f && c != NON_JOINER && c != JOINER &&
	       uc_is_general_category_withtable(c, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf | UC_CATEGORY_MASK_Z);
}

/* Lower case rather than case folding, which would make one address of straße and strasse. */
static enum local_flaw spell_unicode(uint8_t *text, size_t len, struct local *local)
{
	for (size_t i = 0; i < len;) {
		ucs4_t c;
		int width = u8_mbtoucr(&c, text + i, len - i);

		if (width <= 0)
			return LOCAL_NOT_UTF8;
		if (is_unprintable(c))
			return LOCAL_UNPRINTABLE;
		/* One capital has two small forms, so let its place in the word choose. */
		if (c == FINAL_SIGMA || c == SMALL_SIGMA)
			u8_uctomb(text + i, CAPITAL_SIGMA, width);
		i += (size_t)width;
	}

	uint8_t *lower = u8_tolower(text, len, NULL, UNINORM_NFC, NULL, &len);
	enum local_flaw flaw = lower ? spell(slice_make(lower, len), local) : LOCAL_NO_MEMORY;

	free(lower);
	return flaw;
}

enum local_flaw local_fold(struct slice text, bool without_dots, struct local *local_r)
{
	uint8_t kept[UNFOLDED_MAX];
	size_t len = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (without_dots && text.data[i] == '.')
			continue;
		if (len == sizeof(kept))
			return LOCAL_TOO_LONG;
		kept[len++] = (uint8_t)text.data[i];
	}
	if (!len)
		return LOCAL_EMPTY;
	return syntax_is_ascii(slice_make(kept, len)) ? spell(slice_make(kept, len), local_r)
						      : spell_unicode(kept, len, local_r);
}

/* Takes a field that is not empty, and the = after it. */
static bool take_field(struct slice *rest, struct slice *field_r)
{
	size_t len = before_first(*rest, '=').len;

	if (!len || len == rest->len)
		return false;
	*field_r = slice_make(rest->data, len);
	*rest = slice_skip(*rest, len + 1);
	return true;
}

static bool take_one_of(struct slice *rest, const char *set)
{
	if (!rest->len || !ascii_is_among(rest->data[0], set))
		return false;
	*rest = slice_skip(*rest, 1);
	return true;
}

/* A key's digit, a day's three, and six of a hash in hex. */
static bool is_batv_tag(struct slice text)
{
	return text.len == 10 && is_number(slice_make(text.data, 4)) && consists_of(text, "0123456789abcdefABCDEF");
}

struct slice local_without_batv(struct slice text)
{
	static const struct {
		const char *prefix;
		bool doubled;
	} schemes[] = { { "prvs=", false }, { "msprvs1=", false }, { "btv1==", true } };

	for (size_t i = 0; i < COUNT_OF(schemes); i++) {
		if (!slice_starts_with_word(text, schemes[i].prefix))
			continue;

		struct slice rest = slice_skip(text, strlen(schemes[i].prefix)), tag;

		if (!take_field(&rest, &tag) || (schemes[i].doubled && !take_one_of(&rest, "=")) || !rest.len)
			continue;
		/* The older form is prvs=USER=TAG. */
		return i == 0 && is_batv_tag(rest) && !is_batv_tag(tag) ? tag : rest;
	}
	return text;
}

struct slice local_without_tag(struct slice text, const char *delimiters)
{
	size_t len = 0;

	/* As in Postfix, a hyphen does not split the names that mailing lists and bounces use. */
	if (strchr(delimiters, '-') &&
	    (slice_starts_with_word(text, "owner-") || is_one_of(text, "mailer-daemon double-bounce") ||
	     (has_char(text, '-') && slice_is_word(after_last(text, '-'), "request"))))
		return text;
	while (len < text.len && !ascii_is_among(text.data[len], delimiters))
		len++;
	return len ? slice_make(text.data, len) : text;
}

/* Leaves the text at the sign after the word that marks a wrapper, and gives how many it has; 0 if none. */
static int find_wrappers(struct slice *text)
{
	if (take_prefix(text, "srs0"))
		return 1;
	if (take_prefix(text, "srs1"))
		return 2;
	for (struct slice rest = *text; rest.len; rest = slice_skip(rest, 1)) {
		if (slice_starts_with_word(rest, "+srs=")) {
			*text = slice_skip(rest, strlen("+srs"));
			return 1;
		}
	}
	return 0;
}

/*
 * SRS0=HASH=TIME=DOMAIN=LOCAL, SRS1=HASH=FORWARDER==HASH=TIME=DOMAIN=LOCAL, or Microsoft's
 * BOX+SRS=HASH=TIME=DOMAIN=LOCAL. The first = of the first two may be + or -.
 */
bool local_unwrap(struct slice text, struct slice *local_r, struct slice *domain_r)
{
	int wrappers = find_wrappers(&text);
	struct slice field;

	if (!wrappers)
		return false;
	for (; wrappers; wrappers--) {
		struct slice hash;

		if (!take_one_of(&text, "=+-") || !take_field(&text, &hash) || !take_field(&text, &field))
			return false;
	}
	if (!take_field(&text, &field))
		return false;
	*domain_r = field;
	*local_r = text;
	return true;
}

/* In Postfix's order: the last @, else the first !, else the last %. */
bool local_follow_route(struct slice text, unsigned hops, struct slice *local_r, struct slice *domain_r)
{
	unsigned taken = 0;

	for (; taken < hops; taken++) {
		bool has_at = has_char(text, '@'), is_bang_path = !has_at && has_char(text, '!');
		struct slice domain = is_bang_path ? before_first(text, '!') : after_last(text, has_at ? '@' : '%');

		/* What has an equals sign is a wrapper, and no domain. */
		if (!domain.len || domain.len + 1 >= text.len || has_char(domain, '='))
			break;
		text = slice_make(text.data + (is_bang_path ? domain.len + 1 : 0), text.len - domain.len - 1);
		*local_r = text;
		*domain_r = domain;
	}
	return taken;
}

size_t local_mailboxes(struct slice text, const char *delimiters, struct slice mailboxes_r[3])
{
	const struct slice forms[] = { local_without_tag(text, strchr(delimiters, '+') ? "+" : ""),
				       local_without_tag(text, delimiters) };
	size_t count = 1;

	mailboxes_r[0] = text;
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (forms[i].len < mailboxes_r[count - 1].len)
			mailboxes_r[count++] = forms[i];
	return count;
}
