#include "tools/input/xml_field.h"

#include <unistr.h>

/* Room for the longest number, with some leading zeros. */
#define ENTITY_MAX 16

static const struct {
	const char *name;
	char character;
} entities[] = { { "quot", '"' }, { "amp", '&' }, { "lt", '<' }, { "gt", '>' }, { "apos", '\'' } };

/* `digits` is what follows "&#". False if that is not a number. */
static bool append_numbered(struct buf *text, struct slice digits)
{
	unsigned base = digits.len && ascii_lower(digits.data[0]) == 'x' ? 16 : 10;
	uint64_t number = 0;
	uint8_t bytes[4];

	digits = slice_skip(digits, base == 16);
	for (size_t i = 0; i < digits.len; i++) {
		static const char values[] = "0123456789abcdef";
		const char *digit = memchr(values, ascii_lower(digits.data[i]), base);

		if (!digit)
			return false;
		number = number * base + (uint64_t)(digit - values);
	}
	if (!digits.len)
		return false;

	int len = number <= 0x10ffff ? u8_uctomb(bytes, (ucs4_t)number, sizeof(bytes)) : -1;

	buf_append_slice(text, len > 0 ? slice_make(bytes, (size_t)len) : slice_of("\xef\xbf\xbd"));
	return true;
}

static bool append_entity(struct buf *text, struct slice name)
{
	if (name.len && name.data[0] == '#')
		return append_numbered(text, slice_skip(name, 1));
	for (size_t i = 0; i < COUNT_OF(entities); i++) {
		if (slice_equal(name, slice_of(entities[i].name))) {
			buf_append_char(text, entities[i].character);
			return true;
		}
	}
	return false;
}

/* An ampersand that starts no known entity stands for itself. */
static void append_decoded(struct buf *text, struct slice value)
{
	for (const char *ampersand; (ampersand = memchr(value.data, '&', value.len));) {
		buf_append(text, value.data, (size_t)(ampersand - value.data));
		value = slice_skip(value, (size_t)(ampersand + 1 - value.data));

		const char *end = memchr(value.data, ';', value.len < ENTITY_MAX ? value.len : ENTITY_MAX);

		if (end && append_entity(text, slice_make(value.data, (size_t)(end - value.data))))
			value = slice_skip(value, (size_t)(end + 1 - value.data));
		else
			buf_append_char(text, '&');
	}
	buf_append_slice(text, value);
}

static bool is_space(char c)
{
	return (unsigned char)c <= ' ';
}

/* Whether what stands before a value ends in `name =`. */
static bool names(struct slice before, struct slice name)
{
	while (before.len && (is_space(before.data[before.len - 1]) || before.data[before.len - 1] == '='))
		before.len--;
	if (before.len < name.len)
		return false;

	size_t start = before.len - name.len;

	return (!start || is_space(before.data[start - 1])) && slice_equal(slice_skip(before, start), name);
}

/* Moves past the next `mark`, or to the end, and returns what came before. */
static struct slice take_until(struct slice *rest, const char *closer, size_t closer_len)
{
	const char *end = closer_len == 1 ? memchr(rest->data, *closer, rest->len)
					  : memmem(rest->data, rest->len, closer, closer_len);
	struct slice taken = slice_make(rest->data, end ? (size_t)(end - rest->data) : rest->len);

	*rest = slice_skip(*rest, taken.len + (end ? closer_len : 0));
	return taken;
}

/* Reads from inside a tag to its end. */
static bool read_tag(struct slice *rest, struct slice name, bool found, struct buf *text)
{
	for (;;) {
		size_t at = 0;

		while (at < rest->len && rest->data[at] != '"' && rest->data[at] != '\'' && rest->data[at] != '>')
			at++;

		struct slice before = slice_make(rest->data, at);

		*rest = slice_skip(*rest, at);
		if (!rest->len || rest->data[0] == '>')
			return found;
		*rest = slice_skip(*rest, 1);

		struct slice value = take_until(rest, &before.data[at], 1);

		if (!names(before, name))
			continue;
		if (found)
			buf_append_char(text, '\n');
		append_decoded(text, value);
		found = true;
	}
}

bool xml_field_text(struct slice record, struct slice name, struct buf *text)
{
	bool found = false;

	for (take_until(&record, "<", 1); record.len; take_until(&record, "<", 1)) {
		if (slice_starts_with(record, slice_of("!--")))
			take_until(&record, "-->", 3);
		else if (slice_starts_with(record, slice_of("![CDATA[")))
			take_until(&record, "]]>", 3);
		else
			found = read_tag(&record, name, found, text);
	}
	return found;
}
