#include "blocklist/mail/domain.h"

#include <idn2.h>
#include <stdlib.h>

#include "blocklist/mail/syntax.h"

#include "base/words.h"

#define LABEL_MAX 63

/* The length of the dot that ends the text. IDNA knows three besides ASCII's. */
static size_t final_dot_length(struct slice text)
{
	static const char wide_dots[][4] = { "\xe3\x80\x82", "\xef\xbc\x8e", "\xef\xbd\xa1" };

	if (text.len && !(text.data[text.len - 1] & 0x80))
		return text.data[text.len - 1] == '.';
	for (size_t i = 0; text.len >= 3 && i < COUNT_OF(wide_dots); i++)
		if (memcmp(text.data + text.len - 3, wide_dots[i], 3) == 0)
			return 3;
	return 0;
}

static enum domain_flaw prepend_ascii(struct domain *domain, struct slice label)
{
	size_t dot = domain->start < DOMAIN_MAX;

	if (!label.len)
		return DOMAIN_EMPTY_LABEL;
	if (label.len > LABEL_MAX || label.len + dot > domain->start)
		return DOMAIN_TOO_LONG;

	char *out = domain->scratch + domain->start - dot - label.len;

	for (size_t i = 0; i < label.len; i++) {
		char c = ascii_lower(label.data[i]);

		/* No host name has an underscore, but senders do. */
		if (!ascii_is_letter(c) && !ascii_is_digit(c) && c != '-' && c != '_')
			return DOMAIN_BAD_CHARACTER;
		out[i] = c;
	}
	if (dot)
		out[label.len] = '.';
	domain->start -= label.len + dot;
	return DOMAIN_SOUND;
}

static enum domain_flaw prepend_unicode(struct domain *domain, struct slice label)
{
	if (has_char(label, '\0'))
		return DOMAIN_BAD_CHARACTER;

	char *copy = strndup(label.data, label.len);
	uint8_t *ascii = NULL;
	int result = copy ? idn2_lookup_u8((const uint8_t *)copy, &ascii, IDN2_NONTRANSITIONAL) : IDN2_MALLOC;
	enum domain_flaw flaw = result == IDN2_MALLOC ? DOMAIN_NO_MEMORY : DOMAIN_BAD_UNICODE;

	if (result == IDN2_OK)
		flaw = prepend_ascii(domain, slice_of((const char *)ascii));
	idn2_free(ascii);
	free(copy);
	return flaw;
}

void domain_fold(struct slice text, struct domain *domain_r)
{
	size_t dot = final_dot_length(text);

	domain_r->start = DOMAIN_MAX;
	do {
		size_t end = text.len - dot;

		for (text.len = end; !(dot = final_dot_length(text)) && text.len; text.len--)
			continue;

		struct slice label = slice_make(text.data + text.len, end - text.len);

		domain_r->flaw =
			syntax_is_ascii(label) ? prepend_ascii(domain_r, label) : prepend_unicode(domain_r, label);
	} while (dot && domain_r->flaw == DOMAIN_SOUND);
}

bool domain_is_gmail(struct slice domain)
{
	return slice_equal(domain, slice_of("gmail.com")) || slice_equal(domain, slice_of("googlemail.com"));
}

bool domain_is_international(struct slice domain)
{
	return memmem(domain.data, domain.len, "xn--", 4);
}

void domain_append_unicode(struct buf *out, struct slice domain)
{
	char ascii[DOMAIN_MAX + 1];
	char *unicode = NULL;

	slice_copy(domain, ascii, sizeof(ascii));

	int result = idn2_to_unicode_8z8z(ascii, &unicode, 0);

	buf_append_string(out, result == IDN2_OK ? unicode : ascii);
	out->failed |= result == IDN2_MALLOC;
	idn2_free(unicode);
}

void entry_append_unicode(struct buf *out, struct slice entry)
{
	struct slice domain = after_last(entry, '@');

	if (!domain_is_international(domain) || domain.len > DOMAIN_MAX || entry.data[0] == '/')
		return;
	buf_append(out, entry.data, entry.len - domain.len);
	domain_append_unicode(out, domain);
}
