#include "blocklist/mail/simple.h"

#include "base/coding.h"
#include "blocklist/mail/entry.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* A byte's class is the AND of what its two halves look up, which is one shuffle each for a whole vector. */
enum {
	A_TO_O = 1,
	P_TO_Z = 2,
	DIGIT = 4,
	HYPHEN_OR_DOT = 8,
	UNDERSCORE = 16,
	PLUS = 32,
	EQUALS = 64,
	AT = 128,
	LETTER = A_TO_O | P_TO_Z,
	TAG_SIGN = PLUS | EQUALS,
};

static const uint8_t class_by_high_half[16] = {
	[2] = HYPHEN_OR_DOT | PLUS, [3] = DIGIT | EQUALS, [4] = A_TO_O | AT,
	[5] = P_TO_Z | UNDERSCORE,  [6] = A_TO_O,         [7] = P_TO_Z,
};

static const uint8_t class_by_low_half[16] = {
	P_TO_Z | DIGIT | AT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER | DIGIT,
	LETTER,
	A_TO_O | PLUS,
	A_TO_O,
	A_TO_O | HYPHEN_OR_DOT | EQUALS,
	A_TO_O | HYPHEN_OR_DOT,
	A_TO_O | UNDERSCORE,
};

/* A bit for each byte of that sort; the last two only say whether there is any. */
struct signs {
	uint64_t ats, dots, tags;
	uint64_t others, capitals;
};

/* Of the bytes that have a class, only a capital or an underscore is changed by setting this bit. */
static ALWAYS_INLINE bool has_word(const char *text, const char *word)
{
	return (load_le64(text) | UINT64_C(0x2020202020202020)) == load_le64(word);
}

static ALWAYS_INLINE bool decide(struct slice text, struct signs signs, struct simple_address *address)
{
	if (signs.others || signs.ats <= 1 || (signs.ats & (signs.ats - 1)))
		return false;

	unsigned at = (unsigned)__builtin_ctzll(signs.ats);
	uint64_t in_domain = -signs.ats;
	uint64_t breaks = (signs.dots & in_domain) | signs.ats;
	unsigned last_label = 64 - (unsigned)__builtin_clzll(breaks);

	if ((signs.tags & in_domain) || (breaks & breaks >> 1) || last_label == text.len ||
	    !ascii_is_letter(text.data[last_label]))
		return false;

	*address = (struct simple_address){ .at = at,
					    .domain_dots = signs.dots & in_domain,
					    .tagged = signs.tags != 0,
					    .canonical = true,
					    .had_capitals = signs.capitals != 0 };
	if (text.len > 8 && has_word(text.data + text.len - 8, "mail.com")) {
		const char *domain = text.data + at + 1;
		size_t len = text.len - at - 1;
		bool usual = len == strlen("gmail.com") && ascii_lower(domain[0]) == 'g';

		address->gmail = usual || (len == strlen("googlemail.com") && has_word(domain, "googlema"));
		address->canonical = !address->gmail || (usual && !(signs.dots & ~in_domain));
	}
	return true;
}

static bool fold_portable(struct slice text, char *lower_r, struct simple_address *address_r)
{
	struct signs signs = { 0 };

	for (size_t i = text.len; i--;) {
		uint8_t c = (uint8_t)text.data[i];
		unsigned sort = class_by_high_half[c >> 4] & class_by_low_half[c & 15];
		/* Arithmetic, since a branch on each byte's class could not be predicted. */
		unsigned case_bit = ((sort | sort >> 1) & A_TO_O) << 5;

		signs.ats = 2 * signs.ats + sort / AT;
		signs.dots = 2 * signs.dots + (c == '.');
		signs.tags = 2 * signs.tags + ((sort | sort >> 1) & PLUS) / PLUS;
		signs.others |= (sort - 1) >> 8;
		signs.capitals |= case_bit & ~c;
		lower_r[i] = (char)(c | case_bit);
	}
	return decide(text, signs, address_r);
}

typedef bool fold_fn(struct slice text, char *lower_r, struct simple_address *address_r);

static ALWAYS_INLINE void fold_each(const struct slice *texts, size_t count, char *lower_r,
				    struct simple_address *addresses_r, fold_fn *fold)
{
	for (size_t i = 0; i < count; i++)
		if (texts[i].len > SIMPLE_MAX || !fold(texts[i], lower_r + i * SIMPLE_MAX, &addresses_r[i]))
			addresses_r[i] = (struct simple_address){ 0 };
}

#if HAVE_AVX2
/* Constants that are loaded: GCC would build each from a scalar, in three instructions a call. */
#define REPEAT_8(c) c, c, c, c, c, c, c, c
#define VECTOR(c) \
	{ \
		REPEAT_8(c), REPEAT_8(c), REPEAT_8(c), REPEAT_8(c) \
	}

struct vectors {
	_Alignas(32) uint8_t low_half[32], letter[32], tag_sign[32], case_bit[32], at[32], dot[32];
};

static const volatile struct vectors vectors = { VECTOR(15),   VECTOR(LETTER), VECTOR(TAG_SIGN),
						 VECTOR(0x20), VECTOR('@'),    VECTOR('.') };

TARGET_AVX2 static ALWAYS_INLINE __m256i load(const volatile uint8_t *vector)
{
	return *(const volatile __m256i *)vector;
}

TARGET_AVX2 static ALWAYS_INLINE __m256i look_up(const uint8_t table[16], __m256i halves)
{
	return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), halves);
}

TARGET_AVX2 static ALWAYS_INLINE uint32_t equal_places(__m256i a, __m256i b)
{
	return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b));
}

static ALWAYS_INLINE uint64_t place_halves(uint32_t bits, size_t first, size_t second)
{
	return (uint64_t)(bits & 0xffff) << first | (uint64_t)(bits >> 16) << second;
}

/* Marks two pieces of the text, which may overlap, and returns them in lower case. */
TARGET_AVX2 static ALWAYS_INLINE __m256i sign_pieces(__m256i bytes, size_t first, size_t second, uint32_t used,
						     struct signs *signs)
{
	const __m256i zero = _mm256_setzero_si256();
	__m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), load(vectors.low_half));
	__m256i classes = _mm256_and_si256(look_up(class_by_high_half, high), look_up(class_by_low_half, bytes));
	__m256i letters = _mm256_and_si256(classes, load(vectors.letter));
	__m256i lower = _mm256_or_si256(bytes, _mm256_sign_epi8(load(vectors.case_bit), letters));
	uint32_t tags = ~equal_places(_mm256_and_si256(classes, load(vectors.tag_sign)), zero);

	signs->ats |= place_halves(equal_places(bytes, load(vectors.at)), first, second);
	signs->dots |= place_halves(equal_places(bytes, load(vectors.dot)), first, second);
	if (__builtin_expect(tags, 0))
		signs->tags |= place_halves(tags, first, second);
	signs->others |= equal_places(classes, zero) & used;
	signs->capitals |= ~equal_places(lower, bytes);
	return lower;
}

TARGET_AVX2 static ALWAYS_INLINE void fold_pieces(const char *text, char *lower, size_t first, size_t second,
						  struct signs *signs)
{
	__m256i bytes = _mm256_loadu2_m128i((const __m128i *)(text + second), (const __m128i *)(text + first));

	_mm256_storeu2_m128i((__m128i *)(lower + second), (__m128i *)(lower + first),
			     sign_pieces(bytes, first, second, UINT32_MAX, signs));
}

/* The last piece is loaded so that it ends with the text: nothing outside is read. */
TARGET_AVX2 static ALWAYS_INLINE bool fold_avx2(struct slice text, char *lower, struct simple_address *address)
{
	struct signs signs = { 0 };

	if (text.len < 8)
		return fold_portable(text, lower, address);
	if (text.len >= 16) {
		fold_pieces(text.data, lower, 0, text.len - 16, &signs);
		if (text.len > 32)
			fold_pieces(text.data, lower, 16, text.len - 32, &signs);
	} else {
		size_t second = text.len - 8;
		__m256i bytes = _mm256_set_m128i(_mm_loadl_epi64((const __m128i *)(text.data + second)),
						 _mm_loadl_epi64((const __m128i *)text.data));

		bytes = sign_pieces(bytes, 0, second, 0x00ff00ff, &signs);
		_mm_storel_epi64((__m128i *)lower, _mm256_castsi256_si128(bytes));
		_mm_storel_epi64((__m128i *)(lower + second), _mm256_extracti128_si256(bytes, 1));
	}
	return decide(text, signs, address);
}

TARGET_AVX2 static void fold_each_avx2(const struct slice *texts, size_t count, char *lower_r,
				       struct simple_address *addresses_r)
{
	fold_each(texts, count, lower_r, addresses_r, fold_avx2);
}
#endif

void simple_addresses_fold(enum cpu_level level, const struct slice *texts, size_t count, char *lower_r,
			   struct simple_address *addresses_r)
{
#if HAVE_AVX2
	if (level != CPU_PORTABLE) {
		fold_each_avx2(texts, count, lower_r, addresses_r);
		return;
	}
#endif
	fold_each(texts, count, lower_r, addresses_r, fold_portable);
}

bool entry_fold_simple_address(struct slice text, char *lower_r)
{
	struct simple_address address;

	return simple_address_fold(text, lower_r, &address) && address.canonical;
}
