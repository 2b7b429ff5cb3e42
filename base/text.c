#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <unicase.h>
#include <unistr.h>

#include "base/lanes.h"

#define REPLACEMENT 0xfffd

/* Takes one character off the text. A byte that starts none gives false and U+FFFD. */
static bool next_character(struct slice *text, struct slice *bytes_r, ucs4_t *character_r)
{
	int len = u8_mbtoucr(character_r, (const uint8_t *)text->data, text->len);

	*bytes_r = slice_make(text->data, len > 0 ? (size_t)len : 1);
	*text = slice_skip(*text, bytes_r->len);
	if (len <= 0)
		*character_r = REPLACEMENT;
	return len > 0;
}

LANES_INLINE lanes is_unprintable(lanes bytes)
{
	return (lanes)((lanes)(bytes - ' ') > '~' - ' ');
}

LANES_INLINE lanes needs_escape_in_quotes(lanes bytes)
{
	return is_unprintable(bytes) | (lanes)((bytes == '"') | (bytes == '\\'));
}

LANES_INLINE lanes is_past_ascii(lanes bytes)
{
	return (lanes)(bytes > 0x7f);
}

/* Moves the text to the buffer, up to the first byte that passes the test. False if there is none. */
LANES_INLINE bool copy_until(struct buf *out, struct slice *text, lanes_test *test)
{
	size_t len = lanes_find(*text, test);

	buf_append(out, text->data, len);
	if (len == text->len)
		return false;
	*text = slice_skip(*text, len);
	return true;
}

LANES_INLINE lanes copy_lanes(char *to, const char *from, lanes_test *test)
{
	lanes bytes = lanes_load(from);

	memcpy(to, &bytes, sizeof(bytes));
	return test(bytes);
}

/* Most texts are addresses that need no escape, and `check` prints millions. False if this one was not appended. */
LANES_INLINE bool append_if_plain(struct buf *out, struct slice text, lanes_test *test)
{
	char *to = text.len >= sizeof(lanes) ? buf_reserve(out, text.len) : NULL;

	if (!to)
		return false;

	size_t last = text.len - sizeof(lanes), second = smaller(last, sizeof(lanes));
	lanes odd = copy_lanes(to, text.data, test) | copy_lanes(to + second, text.data + second, test) |
		    copy_lanes(to + last, text.data + last, test);

	for (size_t at = 2 * sizeof(lanes); at < last; at += sizeof(lanes))
		odd |= copy_lanes(to + at, text.data + at, test);
	if (lanes_places(odd))
		return false;
	out->len += text.len;
	return true;
}

static bool steers_a_terminal(ucs4_t c)
{
	return c < ' ' || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static void escape(struct buf *out, struct slice text, bool quoted)
{
	while (quoted ? copy_until(out, &text, needs_escape_in_quotes) : copy_until(out, &text, is_unprintable)) {
		struct slice bytes;
		ucs4_t c;

		if (!next_character(&text, &bytes, &c) || steers_a_terminal(c)) {
			for (size_t i = 0; i < bytes.len; i++)
				buf_printf(out, "\\x%02x", (uint8_t)bytes.data[i]);
			continue;
		}
		if (c == '"' || c == '\\')
			buf_append_char(out, '\\');
		buf_append_slice(out, bytes);
	}
}

void text_escape(struct buf *out, struct slice text)
{
	if (!append_if_plain(out, text, is_unprintable))
		escape(out, text, false);
}

static bool is_plain_word(struct slice text, const char *punctuation)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = ascii_lower(text.data[i]);

		if (!(c >= 'a' && c <= 'z') && !(c >= '0' && c <= '9') && !(c && strchr(punctuation, c)))
			return false;
	}
	return text.len > 0;
}

void text_field(struct buf *out, const char *key, struct slice value)
{
	buf_append_char(out, ' ');
	buf_append_string(out, key);
	buf_append_char(out, '=');
	if (is_plain_word(value, "@.-_+:/")) {
		buf_append_slice(out, value);
		return;
	}
	buf_append_char(out, '"');
	escape(out, value, true);
	buf_append_char(out, '"');
}

void text_json(struct buf *out, struct slice text)
{
	buf_append_char(out, '"');
	if (append_if_plain(out, text, needs_escape_in_quotes))
		text.len = 0;
	while (copy_until(out, &text, needs_escape_in_quotes)) {
		struct slice bytes;
		ucs4_t c;

		next_character(&text, &bytes, &c);
		if (c == '"' || c == '\\')
			buf_printf(out, "\\%c", (char)c);
		else if (c < 0x10000)
			buf_printf(out, "\\u%04x", c);
		else
			buf_printf(out, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10), 0xdc00 + (c & 0x3ff));
	}
	buf_append_char(out, '"');
}

void text_mend(struct buf *out, struct slice text)
{
	while (copy_until(out, &text, is_past_ascii)) {
		struct slice bytes;
		ucs4_t c;

		buf_append_slice(out, next_character(&text, &bytes, &c) ? bytes : slice_of("\xef\xbf\xbd"));
	}
}

size_t text_ascii_length(struct slice text)
{
	return lanes_find(text, is_past_ascii);
}

size_t text_json_plain_length(struct slice text)
{
	return lanes_find(text, needs_escape_in_quotes);
}

void text_shell_word(struct buf *out, struct slice word)
{
	if (is_plain_word(word, "@.-_+:/=,%")) {
		buf_append_slice(out, word);
		return;
	}
	buf_append_char(out, '\'');
	for (size_t i = 0; i < word.len; i++)
		buf_append_slice(out, word.data[i] == '\'' ? slice_of("'\\''") : slice_make(word.data + i, 1));
	buf_append_char(out, '\'');
}

void text_hex(struct buf *out, struct slice bytes)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.len; i++) {
		uint8_t byte = (uint8_t)bytes.data[i];
		const char pair[] = { digits[byte >> 4], digits[byte & 15] };

		buf_append(out, pair, sizeof(pair));
	}
}

/* Counts insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(struct slice a, struct slice b)
{
	enum { LONGEST = 40 };
	size_t cost[LONGEST + 1][LONGEST + 1] = { 0 };

	if (a.len > LONGEST || b.len > LONGEST)
		return SIZE_MAX;
	for (size_t i = 0; i <= a.len; i++) {
		for (size_t j = 0; j <= b.len; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
					     cost[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]));
			if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
				cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a.len][b.len];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t distance = edit_distance(slice_of(suggestion->word), slice_of(name));

	if (distance <= 1 + strlen(name) / 5 && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}

bool text_is_printable(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((uint8_t)text.data[i] < ' ' || text.data[i] == 0x7f)
			return false;
	return !u8_check((const uint8_t *)text.data, text.len);
}

void append_lower_case(struct buf *out, struct slice text)
{
	const uint8_t *bytes = (const uint8_t *)text.data;
	size_t start = out->len, len = 0;
	uint8_t seen = 0;

	buf_append_slice(out, text);
	for (size_t i = start; i < out->len; i++) {
		seen |= (uint8_t)out->data[i];
		out->data[i] = ascii_lower(out->data[i]);
	}
	if (seen < 0x80 || u8_check(bytes, text.len))
		return;

	uint8_t *lower = u8_tolower(bytes, text.len, NULL, UNINORM_NFC, NULL, &len);

	out->len = start;
	out->failed |= !lower;
	buf_append(out, lower, lower ? len : 0);
	free(lower);
}
