/* Words. Runs of ASCII letters and digits are found 64 bytes at a time; a run with other bytes is read as Unicode. */
#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/bloom/bloom.h"
#include "tools/filter/tokens.h"

/* Shorter words are padded with NULs to this length, so that hashing them takes no branch on their length. */
#define SHORT_WORD 16
#define BLOCK 64
#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))
#define CASE_BIT 0x20 /* set in small letters, and in digits */

/* The compiler gives this to SSE2 or NEON. */
typedef uint8_t bytes16 __attribute__((vector_size(16)));

static bool is_combining_mark(uint32_t character)
{
	return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Mn | UC_CATEGORY_MASK_Mc) &&
	       !uc_is_property_variation_selector(character);
}

bool is_word_character(uint32_t character)
{
	return uc_is_general_category_withtable(character,
						UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_Nd | UC_CATEGORY_MASK_Nl) ||
	       is_combining_mark(character);
}

static struct key128 key_of_folded(struct slice word)
{
	char padded[SHORT_WORD] = "";

	if (word.len >= SHORT_WORD)
		return bloom_hash(word);
	memcpy(padded, word.data, word.len);
	return bloom_hash(slice_make(padded, SHORT_WORD));
}

static int put_word(struct tokenizer *tokenizer, struct slice word, bool ascii, struct error *err)
{
	uint8_t *scratch = (uint8_t *)buf_reserve(&tokenizer->folded, word.len), *folded = scratch;
	size_t len = word.len;

	if (!scratch)
		return error_no_memory(err);
	if (ascii)
		for (size_t i = 0; i < len; i++)
			scratch[i] = word.data[i] | CASE_BIT;
	else if (!(folded = u8_casefold((const uint8_t *)word.data, word.len, NULL, UNINORM_NFC, scratch, &len)))
		return error_no_memory(err);
	tokenizer_put(tokenizer, key_of_folded(slice_make(folded, len)));
	if (folded != scratch)
		free(folded);
	return 0;
}

/* Bytes that are not UTF-8 read as U+FFFD, which parts words. */
static int put_mixed_run(struct tokenizer *tokenizer, struct slice run, struct error *err)
{
	while (run.len) {
		size_t len = 0, step = 0;
		bool ascii = true;

		for (; len < run.len; len += step, step = 0) {
			ucs4_t character;

			step = (size_t)u8_mbtouc(&character, (const uint8_t *)run.data + len, run.len - len);
			if (character < 0x80)
				continue;
			if (!is_word_character(character) || (!len && is_combining_mark(character)))
				break;
			ascii = false;
		}
		if (len && put_word(tokenizer, slice_make(run.data, len), ascii, err) < 0)
			return -1;
		run = slice_skip(run, len + step);
	}
	return 0;
}

/* SHORT_WORD bytes can be read at `start`. */
static inline __attribute__((always_inline)) int put_run(struct tokenizer *tokenizer, const char *start, size_t len,
							 struct error *err)
{
	static const uint8_t kept[2 * SHORT_WORD] = { 255, 255, 255, 255, 255, 255, 255, 255,
						      255, 255, 255, 255, 255, 255, 255, 255 };

	if (len <= SHORT_WORD) {
		uint64_t word[2], mask[2];

		memcpy(word, start, SHORT_WORD);
		memcpy(mask, kept + SHORT_WORD - len, SHORT_WORD);
		word[0] = (word[0] | EACH_BYTE(CASE_BIT)) & mask[0];
		word[1] = (word[1] | EACH_BYTE(CASE_BIT)) & mask[1];
		if (!((word[0] | word[1]) & EACH_BYTE(0x80))) {
			XXH128_hash_t hash = XXH3_128bits(word, SHORT_WORD);

			tokenizer_put(tokenizer, (struct key128){ hash.high64, hash.low64 });
			return 0;
		}
	}
	return put_mixed_run(tokenizer, slice_make(start, len), err);
}

/* A bit for each byte that is an ASCII letter or digit, or is not ASCII. */
static inline uint64_t run_bytes(const char *block)
{
	const uint64_t gather = UINT64_C(0x0002040810204081);
	uint64_t bits = 0;

#pragma GCC unroll 4
	for (unsigned at = 0; at < BLOCK; at += sizeof(bytes16)) {
		bytes16 bytes;

		memcpy(&bytes, block + at, sizeof(bytes));
		bytes |= (bytes16)((bytes16)((bytes | CASE_BIT) - 'a') < 26) | (bytes16)((bytes16)(bytes - '0') < 10);
		bytes &= 0x80;

		uint64_t first = load_le64(&bytes) * gather >> 56,
			 second = load_le64((char *)&bytes + 8) * gather >> 56;

		bits |= (first | second << 8) << at;
	}
	return bits;
}

/* Flattened so that the hash is compiled for its one length. */
__attribute__((flatten)) int scan_words(struct tokenizer *tokenizer, struct slice text, struct error *err)
{
	char *padded = buf_reserve(&tokenizer->padded, text.len + BLOCK + SHORT_WORD);
	const char *open = NULL; /* a run that has begun in an earlier block */

	if (!padded)
		return error_no_memory(err);
	memset(mempcpy(padded, text.data, text.len), 0, BLOCK + SHORT_WORD);
	for (size_t at = 0; at <= text.len; at += BLOCK) {
		const char *block = padded + at;
		uint64_t inside = run_bytes(block), after = inside << 1 | (open != NULL);
		uint64_t starts = inside & ~after, ends = after & ~inside;

		if (!open && starts) {
			open = block + __builtin_ctzll(starts);
			starts &= starts - 1;
		}
		for (; ends && open; ends &= ends - 1, starts &= starts - 1) {
			if (put_run(tokenizer, open, (size_t)(block + __builtin_ctzll(ends) - open), err) < 0)
				return -1;
			open = starts ? block + __builtin_ctzll(starts) : NULL;
		}
	}
	return 0;
}
