#include "tools/feed/charset.h"

#include <unistr.h>

#define GUESS_BYTES 4096

static const struct {
	struct slice mark;
	const char *encoding;
} byte_order_marks[] = {
	{ { "\xff\xfe\0\0", 4 }, "UTF-32LE" },
	{ { "\0\0\xfe\xff", 4 }, "UTF-32BE" },
	{ { "\xff\xfe", 2 }, "UTF-16LE" },
	{ { "\xfe\xff", 2 }, "UTF-16BE" },
};

/* Without a mark, UTF-16 shows in the NUL beside each ASCII character. */
static const char *wide_encoding(struct slice start)
{
	size_t len = start.len < GUESS_BYTES ? start.len : GUESS_BYTES, nuls[2] = { 0, 0 };

	for (size_t i = 0; i < COUNT_OF(byte_order_marks); i++)
		if (slice_starts_with(start, byte_order_marks[i].mark))
			return byte_order_marks[i].encoding;
	for (size_t i = 0; i < len; i++)
		nuls[i % 2] += start.data[i] == '\0';
	if (nuls[1] > len / 8 && nuls[1] > 8 * nuls[0])
		return "UTF-16LE";
	return nuls[0] > len / 8 && nuls[0] > 8 * nuls[1] ? "UTF-16BE" : NULL;
}

static int read_fully(struct charset_reader *reader, struct buf *out, size_t wanted, struct error *err)
{
	if (!buf_reserve(out, wanted))
		return error_no_memory(err);
	while (wanted && !reader->ended) {
		ssize_t got = input_read(reader->input, out->data + out->len, wanted, err);

		if (got < 0)
			return -1;
		reader->ended = got == 0;
		out->len += got;
		wanted -= got;
	}
	return 0;
}

/* If the first bytes, which are in `text` from `start`, prove to be wide, they move to `undecoded`. */
static int choose_encoding(struct charset_reader *reader, struct buf *text, size_t start, struct error *err)
{
	struct slice first = slice_skip(buf_slice(text), start);
	const char *encoding = wide_encoding(first);

	reader->started = true;
	if (!encoding)
		return 0;
	reader->converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)reader->converter == -1)
		return error_sys(err, errno, "%s: cannot convert from %s", reader->name, encoding);
	reader->wide = encoding;
	buf_append_slice(&reader->undecoded, first);
	text->len = start;
	return buf_check(&reader->undecoded, err);
}

static int decode_wide(struct charset_reader *reader, struct buf *text, struct error *err)
{
	char *from = reader->undecoded.data;
	size_t left = reader->undecoded.len, room = 2 * left;
	char *to = buf_reserve(text, room);

	if (!to)
		return error_no_memory(err);
	if (iconv(reader->converter, &from, &left, &to, &room) == (size_t)-1 && errno != EINVAL)
		return error_set(err, "%s: the %s text is damaged; save the file again", reader->name, reader->wide);
	if (left && reader->ended)
		return error_set(err, "%s: the %s text is cut short inside a character; fetch the file again",
				 reader->name, reader->wide);
	text->len = to - text->data;
	memmove(reader->undecoded.data, from, left);
	reader->undecoded.len = left;
	return 0;
}

static void unify_line_ends(struct charset_reader *reader, struct buf *text, size_t start)
{
	char *to = text->data + start, *from = to, *end = text->data + text->len;

	while (from < end) {
		from += reader->after_cr && *from == '\n';
		char *cr = memchr(from, '\r', end - from);
		size_t len = (cr ? cr : end) - from;

		if (to != from)
			memmove(to, from, len);
		to += len;
		from += len;
		reader->after_cr = cr;
		if (cr) {
			*to++ = '\n';
			from++;
		}
	}
	text->len = to - text->data;
}

int charset_read(struct charset_reader *reader, struct buf *text, size_t wanted, struct error *err)
{
	size_t start = text->len;

	if (read_fully(reader, reader->wide ? &reader->undecoded : text, wanted, err) < 0 ||
	    (!reader->started && choose_encoding(reader, text, start, err) < 0) ||
	    (reader->wide && decode_wide(reader, text, err) < 0))
		return -1;
	unify_line_ends(reader, text, start);
	return 0;
}

void charset_reader_free(struct charset_reader *reader)
{
	if (reader->wide)
		iconv_close(reader->converter);
	reader->wide = NULL;
	buf_free(&reader->undecoded);
}

/* Windows-1252 is Latin-1 but for 0x80 to 0x9f. An iconv descriptor could not be shared by the loader's threads. */
static ucs4_t from_windows_1252(uint8_t byte)
{
	static const uint16_t specials[32] = {
		0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
		0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
		0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
	};

	return byte >= 0x80 && byte < 0xa0 ? specials[byte - 0x80] : byte;
}

int charset_to_utf8(struct slice *text, struct buf *scratch, struct error *err)
{
	const uint8_t *at = (const uint8_t *)text->data, *end = at + text->len, *stray = u8_check(at, text->len);

	if (!stray)
		return 0;
	buf_clear(scratch);
	for (; stray; at = stray + 1, stray = u8_check(at, end - at)) {
		uint8_t encoded[4];

		buf_append(scratch, at, stray - at);
		buf_append(scratch, encoded, u8_uctomb(encoded, from_windows_1252(*stray), sizeof(encoded)));
	}
	buf_append(scratch, at, end - at);
	*text = buf_slice(scratch);
	return buf_check(scratch, err);
}
