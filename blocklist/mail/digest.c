#include "blocklist/mail/digest.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <stdatomic.h>

/* SHA-256 in base32, and the `=` that may pad it. */
#define BASE32_DIGITS 52
#define BASE32_PADDING "===="

static const struct {
	const char *name;
	size_t bytes;
} digests[DIGEST_KINDS] = {
	[DIGEST_MD5] = { "md5", 16 },
	[DIGEST_SHA1] = { "sha1", 20 },
	[DIGEST_SHA256] = { "sha256", 32 },
	[DIGEST_SHA512] = { "sha512", 64 },
};

const char *digest_name(enum digest_kind kind)
{
	return digests[kind].name;
}

int digest_from_name(struct slice name, enum digest_kind *kind_r, struct error *err)
{
	for (enum digest_kind kind = 0; kind < DIGEST_KINDS; kind++) {
		if (slice_is_word(name, digests[kind].name)) {
			*kind_r = kind;
			return 0;
		}
	}
	return error_set(err, "unknown digest '%.*s'; use md5, sha1, sha256 or sha512", SLICE_ARGS(name));
}

/* A fetch costs more than a digest and the first one starts OpenSSL, so each is made when needed, and kept. */
static const EVP_MD *fetch(enum digest_kind kind)
{
	static EVP_MD *_Atomic fetched[DIGEST_KINDS];
	EVP_MD *kept = fetched[kind];

	if (kept)
		return kept;

	EVP_MD *algorithm = EVP_MD_fetch(NULL, digests[kind].name, NULL);

	if (atomic_compare_exchange_strong(&fetched[kind], &kept, algorithm))
		return algorithm;
	EVP_MD_free(algorithm);
	return kept;
}

static int digest_with_openssl(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r,
			       struct error *err)
{
	const EVP_MD *algorithm = fetch(kind);
	EVP_MD_CTX *context = algorithm ? EVP_MD_CTX_new() : NULL;
	unsigned char digest[EVP_MAX_MD_SIZE];
	size_t done = 0;

	while (context && done < count && EVP_DigestInit_ex2(context, algorithm, NULL) &&
	       EVP_DigestUpdate(context, texts[done].data, texts[done].len) &&
	       EVP_DigestFinal_ex(context, digest, NULL))
		keys_r[done++] = key128_load(digest);
	EVP_MD_CTX_free(context);
	if (done == count)
		return 0;

	const char *reason = ERR_reason_error_string(ERR_peek_error());

	ERR_clear_error();
	return error_set(err, "OpenSSL cannot compute %s: %s", digests[kind].name, reason ? reason : "out of memory");
}

int digest_many_at(enum cpu_level level, enum digest_kind kind, const struct slice *texts, size_t count,
		   struct key128 *keys_r, struct error *err)
{
#if HAVE_AVX2
	if (level != CPU_PORTABLE && kind != DIGEST_SHA512) {
		(level == CPU_AVX512 ? digests_avx512 : digests_avx2)(kind, texts, count, keys_r);
		return 0;
	}
#endif
	if (kind != DIGEST_MD5 && count)
		return digest_with_openssl(kind, texts, count, keys_r, err);
	for (size_t i = 0; i < count; i++)
		keys_r[i] = md5_one(texts[i]);
	return 0;
}

int digest_many(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r,
		struct error *err)
{
	return digest_many_at(cpu_level(), kind, texts, count, keys_r, err);
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* The top bit of each byte that lies in the range. Exact if every byte is ASCII. */
static uint64_t bytes_within(uint64_t bytes, unsigned first, unsigned last)
{
	return (bytes + EACH_BYTE(0x80 - first)) & ~(bytes + EACH_BYTE(0x7f - last)) & EACH_BYTE(0x80);
}

/* Eight digits at once, since a hashed feed has billions. Clears `*valid` if any is not one. */
static uint64_t hex_word(const char *digits, bool *valid)
{
	uint64_t bytes = load_be64(digits), letters = bytes_within(bytes | EACH_BYTE(0x20), 'a', 'f');
	uint64_t value = (bytes & EACH_BYTE(0x0f)) + (letters >> 7) * 9;

	*valid &= ((letters | bytes_within(bytes, '0', '9')) & ~bytes) == EACH_BYTE(0x80);
	value = (value | value >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	value = (value | value >> 8) & UINT64_C(0x0000ffff0000ffff);
	return (value | value >> 16) & UINT32_MAX;
}

static bool parse_hex(struct slice text, struct key128 *key_r)
{
	uint64_t words[4];
	bool valid = true;

	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = hex_word(text.data + 8 * i, &valid);
	for (size_t at = 8 * COUNT_OF(words); valid && at < text.len; at += 8)
		hex_word(text.data + at, &valid);
	if (valid)
		*key_r = (struct key128){ words[0] << 32 | words[1], words[2] << 32 | words[3] };
	return valid;
}

static bool parse_base32(struct slice text, struct key128 *key_r)
{
	uint8_t bytes[BASE32_DIGITS * 5 / 8];
	unsigned pending = 0, pending_bits = 0;
	size_t count = 0;

	if (text.len != BASE32_DIGITS &&
	    (text.len < BASE32_DIGITS || !slice_is_word(slice_skip(text, BASE32_DIGITS), BASE32_PADDING)))
		return false;
	for (size_t i = 0; i < BASE32_DIGITS; i++) {
		char c = ascii_lower(text.data[i]);

		if (!(c >= 'a' && c <= 'z') && !(c >= '2' && c <= '7'))
			return false;
		pending = pending << 5 | (unsigned)(c >= 'a' ? c - 'a' : c - '2' + 26);
		pending_bits += 5;
		if (pending_bits >= 8) {
			pending_bits -= 8;
			bytes[count++] = (uint8_t)(pending >> pending_bits);
		}
	}
	*key_r = key128_load(bytes);
	return true;
}

bool digest_parse(struct slice text, enum digest_kind *kind_r, struct key128 *key_r)
{
	enum digest_kind kind = 0;

	while (kind < DIGEST_KINDS && text.len != 2 * digests[kind].bytes)
		kind++;
	if (!(kind < DIGEST_KINDS ? parse_hex(text, key_r) : parse_base32(text, key_r)))
		return false;
	*kind_r = kind < DIGEST_KINDS ? kind : DIGEST_SHA256;
	return true;
}
