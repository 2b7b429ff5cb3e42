#include "tools/input/decode.h"

#include <stdlib.h>
#include <uniconv.h>
#include <unistr.h>

#include "base/text.h"
#include "base/words.h"

/* A longer line is judged in pieces of about this size, so that a file without line ends is not held in memory. */
#define LINE_HELD_MAX (1 << 20)

const char *decode_marked(struct slice start)
{
	static const struct {
		struct slice mark;
		const char *encoding;
	} marks[] = { { { "\xff\xfe\0\0", 4 }, "UTF-32LE" },
		      { { "\0\0\xfe\xff", 4 }, "UTF-32BE" },
		      { { "\xff\xfe", 2 }, "UTF-16LE" },
		      { { "\xfe\xff", 2 }, "UTF-16BE" } };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (slice_starts_with(start, marks[i].mark))
			return marks[i].encoding;
	return NULL;
}

/* Up to the next CR or LF. */
static struct slice rest_of_line(struct slice text)
{
	size_t len = 0;

	while (len < text.len && text.data[len] != '\n' && text.data[len] != '\r')
		len++;
	return slice_make(text.data, len);
}

bool decode_is_needless(struct slice bytes)
{
	/* u8_check() takes a byte at a time, which is slower than the rest of a load's reading, so ASCII is passed
	 * first. */
	for (struct slice line; (bytes = slice_skip(bytes, text_ascii_length(bytes))).len;
	     bytes = slice_skip(bytes, line.len)) {
		line = rest_of_line(bytes);
		if (u8_check((const uint8_t *)line.data, line.len))
			return false;
	}
	return true;
}

/* Moves `*bytes` past what could be converted, and returns 0 or an errno value. */
static int convert(struct decoding *decoding, struct slice *bytes, struct buf *text)
{
	size_t space = 4 * bytes->len + 16;
	char *to = buf_reserve(text, space);

	if (!to)
		return ENOMEM;
	int code =
		iconv(decoding->converter, (char **)&bytes->data, &bytes->len, &to, &space) == (size_t)-1 ? errno : 0;

	text->len = (size_t)(to - text->data);
	return code;
}

bool decoding_guessed_in(const struct decoding *decoding, struct slice text)
{
	for (size_t at = 0; decoding->has_guessed && at + 1 < text.len; at++)
		if (((uint8_t)text.data[at] | 1) == 0xc3 &&
		    decoding->guessed[(text.data[at] & 1) << 6 | (text.data[at + 1] & 0x3f)])
			return true;
	return false;
}

/* Appends each whole line as UTF-8, and moves `*bytes` past it. The ASCII that a line starts with need not wait. */
static void convert_lines(struct decoding *decoding, struct slice *bytes, struct buf *text, bool ended)
{
	for (;;) {
		size_t ascii = text_ascii_length(*bytes), len = 0;
		struct slice line = rest_of_line(slice_skip(*bytes, ascii));

		buf_append(text, bytes->data, ascii);
		*bytes = slice_skip(*bytes, ascii);
		if (!line.len || (line.len == bytes->len && !ended && line.len < LINE_HELD_MAX))
			return;
		for (int back = 0; line.len == bytes->len - back && !ended && back < 4 &&
				   (!back || (line.data[line.len] & 0xc0) == 0x80);
		     back++)
			line.len--;

		if (decode_is_needless(line)) {
			buf_append_slice(text, line);
			*bytes = slice_skip(*bytes, line.len);
			continue;
		}

		uint8_t *utf8 =
			u8_conv_from_encoding("autodetect_utf8", iconveh_error, line.data, line.len, NULL, NULL, &len);

		text->failed |= !utf8;
		buf_append(text, utf8, utf8 ? len : 0);
		free(utf8);
		for (size_t i = 0; i < line.len; i++)
			decoding->guessed[line.data[i] & 0x7f] |= line.data[i] >> 7 & 1;
		decoding->has_guessed = true;
		*bytes = slice_skip(*bytes, line.len);
	}
}

/* Whether it is UTF-8, and what follows cannot show that its last line is not. */
static bool is_settled(struct slice bytes, bool ended)
{
	struct slice last = after_last(bytes, '\n');

	return (ended || text_ascii_length(last) == last.len) && decode_is_needless(bytes);
}

static int open_converter(const char *encoding, iconv_t *converter_r, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return error_set(err, "--encoding: there is no encoding '%s'; `iconv -l` lists them", encoding);
	*converter_r = converter;
	return 0;
}

int decode_check_name(const char *encoding, struct error *err)
{
	iconv_t converter;

	/* To iconv, no name means the locale's encoding. */
	if (!*encoding)
		return error_set(err, "--encoding is empty; `iconv -l` lists the names");
	if (open_converter(encoding, &converter, err) < 0)
		return -1;
	iconv_close(converter);
	return 0;
}

int decode(struct decoding *decoding, struct buf *text, size_t start, bool ended, struct error *err)
{
	const char *encoding = decoding->encoding;
	struct buf *undecoded = &decoding->undecoded;

	if (!encoding && !undecoded->len && is_settled(slice_skip(buf_slice(text), start), ended))
		return 0;
	if (encoding && !decoding->converter && open_converter(encoding, &decoding->converter, err) < 0)
		return -1;
	buf_append_slice(undecoded, slice_skip(buf_slice(text), start));
	text->len = start;
	struct slice bytes = buf_slice(undecoded);

	if (!decoding->encoding)
		convert_lines(decoding, &bytes, text, ended);
	else if (convert(decoding, &bytes, text) == EILSEQ)
		return error_set(err, "the %s text is damaged, or is in another encoding; save the file again",
				 encoding);
	/* Some converters hold a letter back, in case an accent follows. */
	if (decoding->encoding && ended && !bytes.len)
		convert(decoding, &(struct slice){ NULL, 0 }, text);
	if (buf_check(undecoded, err) < 0 || buf_check(text, err) < 0)
		return -1;
	if (bytes.len && ended)
		return error_set(err, "the %s text is cut short inside a character; fetch the file again", encoding);
	if ((undecoded->len = bytes.len))
		memmove(undecoded->data, bytes.data, bytes.len);
	return 0;
}

int decoding_restore(const struct decoding *decoding, struct slice text, struct buf *bytes, struct error *err)
{
	struct decoding back = { .converter = iconv_open(decoding->encoding, "UTF-8") };

	if ((intptr_t)back.converter == -1)
		return error_sys(err, errno, "cannot write %s", decoding->encoding);
	int code = convert(&back, &text, bytes);

	iconv_close(back.converter);
	return code ? error_sys(err, code, "cannot write %s", decoding->encoding) : 0;
}

void decoding_free(struct decoding *decoding)
{
	if (decoding->converter)
		iconv_close(decoding->converter);
	buf_free(&decoding->undecoded);
	*decoding = (struct decoding){ 0 };
}
