/*
 * Parts in base64 are decoded and put after the text. Every spelling of a hyphen then becomes a hyphen, and whatever
 * a mail program may have put inside a reference becomes a space. A reference is then sought with spaces anywhere.
 */
#include "blocklist/state/audit/references.h"

#include <openssl/evp.h>

#include "base/units.h"
#include "blocklist/mail/regex.h"

/* Another host's clock may be ahead. A later date shows that the word is something else, such as an invoice's number.
 */
#define AHEAD_MAX (365 * DAY)

static const char base64[] =
	"(?m)(?:^[a-z0-9+/]{24,}+=*+\\r?\\n?)++(?:^[a-z0-9+/]++=*+\\r?$)?|(?<=\\?b\\?)[a-z0-9+/=]++";
static const char soft_break[] = "(?<!\\?)=\\r?\\n";
static const char hyphen[] = "[=%]2d|&#(?:45|x2d|820[89]|821[0-2]|x201[0-4]);|&(?:hyphen|[nm]?dash);|"
			     "\\xe2\\x80[\\x90-\\x94]|\\xe2\\x88\\x92|[=%]e2[=%]80[=%]9[0-4]";
/* Between encoded words; an escaped byte; HTML; the start of an SMTP reply's next line; quotes and invisible bytes. */
static const char gap[] = "\\?=\\s*+=\\?[\\w-]{1,40}\\?q\\?|[=%](?![0-9a-z]{11}-)[0-9a-f]{2}|\\\\[rnt]|&#?\\w{1,8};|</"
			  "?[a-z][^<>@]{0,200}>|"
			  "\\b[45]\\d\\d[ -][45]\\.\\d{1,3}\\.\\d{1,3}\\b|[^!-~]|[>|_=]";
/* Words may follow the last part, whose length varies, so it can have spaces only before the closing bracket. */
static const char reference[] = "(?:(?<![0-9a-z])|(?<=ref))\\d(?: *+[0-9a-z]){10} *+-(?: *+[0-9a-z]){7}"
				"(?: *+-(?: *+[0-9a-z]){1,7}(?= *+\\))|- *+[0-9a-z]{1,7})?(?![0-9a-z@])";

typedef void match_visitor(void *context, struct slice before, struct slice match);

/* The last call has the rest of the text, and an empty match. */
static int each_match(const char *pattern, struct slice text, match_visitor *visit, void *context, struct error *err)
{
	pcre2_code *code = regex_compile(slice_of(pattern), err);
	pcre2_match_data *data = code ? pcre2_match_data_create(1, NULL) : NULL;
	size_t at = 0;
	int found = data ? 0 : PCRE2_ERROR_NOMEMORY;

	while (data && (found = pcre2_match(code, (PCRE2_SPTR)text.data, text.len, at, 0, data, NULL)) >= 0) {
		const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data);

		visit(context, slice_make(text.data + at, ends[0] - at),
		      slice_make(text.data + ends[0], ends[1] - ends[0]));
		at = ends[1];
	}
	visit(context, slice_skip(text, at), slice_of(""));
	pcre2_match_data_free(data);
	pcre2_code_free(code);
	return found == PCRE2_ERROR_NOMATCH ? 0 : error_no_memory(err);
}

static void append_decoded(void *out, struct slice before, struct slice match)
{
	EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
	unsigned char *space = (unsigned char *)buf_reserve(out, match.len + 1);
	int len = 0, more = 0;

	if (decoder && space) {
		*space++ = ' ';
		EVP_DecodeInit(decoder);
		if (EVP_DecodeUpdate(decoder, space, &len, (const unsigned char *)match.data, (int)match.len) >= 0)
			EVP_DecodeFinal(decoder, space + len, &more);
		((struct buf *)out)->len += 1 + (size_t)len + (size_t)more;
	}
	((struct buf *)out)->failed |= !decoder;
	EVP_ENCODE_CTX_free(decoder);
}

struct replacement {
	const char *text;
	struct buf out;
};

static void append_replaced(void *context, struct slice before, struct slice match)
{
	struct replacement *replacement = context;

	buf_append_slice(&replacement->out, before);
	buf_append_string(&replacement->out, match.len ? replacement->text : "");
}

static int replace(struct buf *text, const char *pattern, const char *by, struct error *err)
{
	struct replacement replacement = { by };
	int result = each_match(pattern, buf_slice(text), append_replaced, &replacement, err);

	replacement.out.failed |= text->failed;
	buf_free(text);
	*text = replacement.out;
	return result < 0 ? -1 : buf_check(text, err);
}

struct finds {
	struct references *references;
	uint64_t latest;
};

static void take_reference(void *context, struct slice before, struct slice match)
{
	const struct finds *finds = context;
	struct references *references = finds->references;
	struct reference word;
	struct audit_id id;
	size_t len = 0;

	for (size_t i = 0; i < match.len; i++)
		if (match.data[i] != ' ')
			word.text[len++] = match.data[i];
	if (!reference_parse(slice_make(word.text, len), &id) || id.time > finds->latest)
		return;
	for (size_t i = 0; i < references->count; i++)
		if (audit_id_equal(references->items[i], id))
			return;
	if (references->count < REFERENCES_MAX)
		references->items[references->count++] = id;
}

int references_find(struct slice text, uint64_t now, struct references *references_r, struct error *err)
{
	AUTO(buf_free) struct buf plain = { 0 };

	references_r->count = reference_parse(slice_trim(text), references_r->items);
	if (references_r->count || !text.len)
		return 0;
	buf_append_slice(&plain, text);
	if (each_match(base64, text, append_decoded, &plain, err) < 0 || replace(&plain, soft_break, "", err) < 0 ||
	    replace(&plain, hyphen, "-", err) < 0 || replace(&plain, gap, " ", err) < 0)
		return -1;
	return each_match(reference, buf_slice(&plain), take_reference,
			  &(struct finds){ references_r, now + AHEAD_MAX }, err);
}
