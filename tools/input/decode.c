#include "tools/input/decode.h"

#include <unistr.h>

#include "base/coding.h"

#define DETECTED_FROM 4096

/* UTF-16 shows in the NUL beside each ASCII character. Its byte-order mark alone could be two bytes of noise. */
const char *decode_detect(struct slice start)
{
	size_t len = smaller(start.len, DETECTED_FROM), nuls[2] = { 0, 0 };
	uint32_t first = len >= 4 ? load_le32(start.data) : 0;
	bool marked = (uint16_t)first == 0xfeff || (uint16_t)first == 0xfffe;

	if (first == 0xfeff || first == 0xfffe0000)
		return first == 0xfeff ? "UTF-32LE" : "UTF-32BE";
	for (size_t i = 0; i < len; i++)
		nuls[i % 2] += start.data[i] == '\0';
	for (int big = 0; big < 2; big++)
		if (nuls[!big] > 1 &&
		    (marked ? (first & 1) != (unsigned)big : nuls[!big] > larger(len / 8, 8 * nuls[big])))
			return big ? "UTF-16BE" : "UTF-16LE";
	return NULL;
}

/* u8_check() takes a byte at a time, which is slower than the rest of a load's reading, so ASCII is passed first. */
static size_t utf8_length(struct slice text)
{
	enum { STEP = 64 };
	size_t at = 0;

	for (ucs4_t ignored; at < text.len;) {
		uint64_t bits = at + STEP <= text.len ? 0 : UINT64_MAX;

		for (size_t i = 0; i < STEP && at + STEP <= text.len; i += sizeof(bits))
			bits |= load_le64(text.data + at + i);
		size_t end = smaller(at + STEP, text.len);

		for (int len = 0; (bits & 0x8080808080808080) && at < end; at += (size_t)len)
			if ((len = u8_mbtoucr(&ignored, (const uint8_t *)text.data + at, text.len - at)) < 0)
				return at;
		at = larger(at, end);
	}
	return at;
}

bool decode_is_needless(struct slice bytes)
{
	return utf8_length(bytes) == bytes.len;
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

static bool was_guessed(const struct decoding *decoding, const char *character, size_t len)
{
	return decoding->guessed.len && memmem(decoding->guessed.data, decoding->guessed.len, character, len);
}

bool decoding_guessed_in(const struct decoding *decoding, struct slice text)
{
	for (size_t at = 0; decoding->guessed.len && at < text.len; at++) {
		int len = (uint8_t)text.data[at] >= 0xc2 ? u8_mblen((const uint8_t *)text.data + at, text.len - at) : 0;

		if (len > 0 && was_guessed(decoding, text.data + at, (size_t)len))
			return true;
	}
	return false;
}

static void convert_strays(struct decoding *decoding, struct slice *bytes, struct buf *text, bool ended)
{
	for (ucs4_t ignored;; *bytes = slice_skip(*bytes, 1)) {
		size_t len = utf8_length(*bytes);

		buf_append(text, bytes->data, len);
		*bytes = slice_skip(*bytes, len);
		if (!bytes->len || (!ended && u8_mbtoucr(&ignored, (const uint8_t *)bytes->data, bytes->len) == -2))
			return;
		size_t start = text->len;

		if (convert(decoding, &(struct slice){ bytes->data, 1 }, text))
			buf_append_string(text, "\ufffd");
		if (text->len > start && !was_guessed(decoding, text->data + start, text->len - start))
			buf_append(&decoding->guessed, text->data + start, text->len - start);
	}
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
	const char *encoding = decoding->encoding ? decoding->encoding : "WINDOWS-1252";
	struct buf *undecoded = &decoding->undecoded;

	if (!decoding->encoding && !undecoded->len && decode_is_needless(slice_skip(buf_slice(text), start)))
		return 0;
	if (!decoding->converter && open_converter(encoding, &decoding->converter, err) < 0)
		return -1;
	buf_append_slice(undecoded, slice_skip(buf_slice(text), start));
	text->len = start;
	struct slice bytes = buf_slice(undecoded);

	if (!decoding->encoding)
		convert_strays(decoding, &bytes, text, ended);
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
	buf_free(&decoding->guessed);
	*decoding = (struct decoding){ 0 };
}
