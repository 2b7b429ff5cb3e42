#include "base/words.h"

#include <strings.h>
#include <unicase.h>
#include <unistr.h>

size_t wide_blank_length(struct slice text)
{
	ucs4_t c;
	int len = u8_mbtouc(&c, (const uint8_t *)text.data, text.len);
	bool blank = c == 0x85 || c == 0xa0 || (c >= 0x2000 && c <= 0x200b) || c == 0x200e || c == 0x200f ||
		     (c >= 0x2028 && c <= 0x202f) || c == 0x205f || c == 0x2060 || c == 0x3000 || c == 0xfeff;

	return blank ? len : 0;
}

static struct slice skip_blanks(struct slice text)
{
	for (size_t blank; (blank = blank_length(text));)
		text = slice_skip(text, blank);
	return text;
}

static size_t final_blank_length(struct slice text)
{
	size_t len = 1;

	if (!text.len)
		return 0;
	while (len < 3 && len < text.len && (text.data[text.len - len] & 0xc0) == 0x80)
		len++;
	return blank_length(slice_skip(text, text.len - len)) == len ? len : 0;
}

struct slice trim_any_blanks(struct slice text)
{
	text = skip_blanks(text);
	for (size_t blank; (blank = final_blank_length(text));)
		text.len -= blank;
	return text;
}

struct slice take_word(struct slice *rest)
{
	struct slice text = skip_blanks(*rest);
	size_t len = 0;

	while (len < text.len && !blank_length(slice_skip(text, len)))
		len++;
	*rest = slice_skip(text, len);
	return slice_make(text.data, len);
}

bool consists_of(struct slice text, const char *bytes)
{
	for (size_t i = 0; i < text.len; i++)
		if (!text.data[i] || !strchr(bytes, text.data[i]))
			return false;
	return text.len;
}

struct slice unquote(struct slice text)
{
	static const char *const pairs[][2] = { { "\"", "\"" }, { "'", "'" }, { "`", "`" }, { "“", "”" },
						{ "‘", "’" },   { "„", "“" }, { "«", "»" } };

	for (size_t i = 0; text.len && i < COUNT_OF(pairs); i++) {
		if (text.data[0] != pairs[i][0][0])
			continue;
		struct slice opening = slice_of(pairs[i][0]), closing = slice_of(pairs[i][1]);

		if (text.len >= opening.len + closing.len && slice_starts_with(text, opening) &&
		    slice_equal(slice_skip(text, text.len - closing.len), closing))
			return trim_blanks(slice_make(text.data + opening.len, text.len - opening.len - closing.len));
	}
	return text;
}

bool same_name(struct slice a, struct slice b)
{
	int order;

	return u8_casecmp((const uint8_t *)a.data, a.len, (const uint8_t *)b.data, b.len, NULL, NULL, &order) == 0 &&
	       order == 0;
}

bool is_one_of(struct slice word, const char *words)
{
	while (*words) {
		size_t len = strchrnul(words, ' ') - words;

		if (len == word.len && strncasecmp(words, word.data, len) == 0)
			return true;
		words += len + (words[len] == ' ');
	}
	return false;
}

uint64_t count_lines(struct slice text)
{
	enum { LANES = 16, ROUNDS = 255 };
	typedef uint8_t lanes __attribute__((vector_size(LANES)));
	uint64_t count = 0;

	while (text.len >= LANES) {
		size_t rounds = text.len / LANES < ROUNDS ? text.len / LANES : ROUNDS;
		lanes sums = { 0 }, bytes;

		for (size_t i = 0; i < rounds; i++) {
			memcpy(&bytes, text.data + i * LANES, LANES);
			sums -= (lanes)(bytes == '\n');
		}
		for (size_t i = 0; i < LANES; i++)
			count += sums[i];
		text = slice_skip(text, rounds * LANES);
	}
	for (size_t i = 0; i < text.len; i++)
		count += text.data[i] == '\n';
	return count;
}

bool take_prefix(struct slice *text, const char *word)
{
	if (!slice_starts_with_word(*text, word))
		return false;
	*text = slice_skip(*text, strlen(word));
	return true;
}

bool starts_comment(struct slice line)
{
	return line.len && (line.data[0] == '#' || line.data[0] == ';' || slice_starts_with(line, slice_of("//")));
}

bool is_filler(struct slice line)
{
	while (line.len) {
		size_t blank = blank_length(line);
		char c = line.data[0];

		if (!blank && (ascii_is_letter(c) || (c & 0x80) || c == '@' || ascii_is_digit(c)))
			return false;
		line = slice_skip(line, blank ? blank : 1);
	}
	return true;
}
