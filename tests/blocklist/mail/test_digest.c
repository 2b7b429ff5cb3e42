#include <openssl/evp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "blocklist/mail/digest.h"
#include "tests/support/unit.h"

#define LONGEST 1100
#define MOST 150

static struct key128 from_openssl(enum digest_kind kind, struct slice text)
{
	unsigned char digest[EVP_MAX_MD_SIZE];

	require(EVP_Q_digest(NULL, digest_name(kind), NULL, text.data, text.len, digest, NULL));
	return key128_load(digest);
}

static void assert_as_openssl(enum digest_kind kind, const struct slice *texts, size_t count)
{
	struct key128 wanted[MOST];
	struct error err;

	for (size_t i = 0; i < count; i++)
		wanted[i] = from_openssl(kind, texts[i]);
	for (enum cpu_level level = CPU_PORTABLE; level <= cpu_level(); level++) {
		struct key128 keys[MOST] = { 0 };

		assert_ok(digest_many_at(level, kind, texts, count, keys, &err));
		for (size_t i = 0; i < count; i++)
			require(key128_equal(keys[i], wanted[i]));
	}
}

/* The texts touch pages that may not be read, since the sanitizers do not see masked loads. */
static void every_path_length_and_count_agrees_with_openssl(void **state)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *bytes = pages + page;
	struct slice texts[MOST];
	uint64_t seed = 1;

	require(pages != MAP_FAILED && mprotect(bytes, page, PROT_READ | PROT_WRITE) == 0);
	for (size_t i = 0; i < page; i++)
		bytes[i] = (char)random_next(&seed);
	for (size_t longest = 0; longest <= LONGEST; longest++) {
		size_t count = (longest + 20) % MOST;

		for (size_t i = 0; i < count; i++) {
			size_t len = i < 2 ? longest : random_below(&seed, i % 3 ? 70 : longest + 1);

			texts[i] = slice_make(i % 2 ? bytes : bytes + page - len, len);
		}
		for (enum digest_kind kind = 0; kind < DIGEST_KINDS; kind++)
			assert_as_openssl(kind, texts, kind == DIGEST_SHA512 ? count % 4 : count);
	}
	munmap(pages, 3 * page);
}

#define HEX "0123456789abcdefFEDCBA9876543210"
#define BASE32 "AERUKZ4JVPG677W4XKMHMVBSCAAAAAAAAAAAAAAAAAAAAAAAAAAA"

static const struct {
	const char *text;
	enum digest_kind kind; /* DIGEST_KINDS: none */
} spellings[] = {
	{ HEX, DIGEST_MD5 },
	{ HEX "00000000", DIGEST_SHA1 },
	{ HEX HEX, DIGEST_SHA256 },
	{ HEX HEX HEX HEX, DIGEST_SHA512 },
	{ BASE32, DIGEST_SHA256 },
	{ BASE32 "====", DIGEST_SHA256 },
	{ "aerukz4jvpg677w4xkmhmvbscaaaaaaaaaaaaaaaaaaaaaaaaaaa", DIGEST_SHA256 },
	{ "", DIGEST_KINDS },
	{ HEX "0", DIGEST_KINDS },
	{ HEX "0000000g", DIGEST_KINDS },
	{ BASE32 "==", DIGEST_KINDS },
	{ "aerukz4jvpg677w4xkmhmvbscaaaaaaaaaaaaaaaaaaaaaaa.com", DIGEST_KINDS },
};

static void published_digests_are_read(void **state)
{
	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		enum digest_kind kind = DIGEST_KINDS;
		struct key128 key = { 0 };
		bool parsed = digest_parse(slice_of(spellings[i].text), &kind, &key);

		assert_int_equal(kind, spellings[i].kind);
		assert_int_equal(parsed, key128_equal(key, (struct key128){ 0x0123456789abcdef, 0xfedcba9876543210 }));
		assert_int_equal(parsed, kind != DIGEST_KINDS);
	}
}

static void only_hex_digits_pass(void **state)
{
	enum digest_kind kind;
	struct key128 key;

	for (size_t at = 0; at < strlen(HEX); at++) {
		for (int byte = 0; byte <= UCHAR_MAX; byte++) {
			char text[] = HEX;

			text[at] = (char)byte;
			require(digest_parse(slice_make(text, strlen(HEX)), &kind, &key) ==
				(byte && strchr(HEX, byte)));
		}
	}
}

static void names_go_both_ways(void **state)
{
	enum digest_kind named;
	struct error err;

	for (enum digest_kind kind = 0; kind < DIGEST_KINDS; kind++) {
		assert_ok(digest_from_name(slice_of(digest_name(kind)), &named, &err));
		assert_int_equal(named, kind);
	}
	assert_fails_with(digest_from_name(slice_of("crc32"), &named, &err), "'crc32'; use md5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_path_length_and_count_agrees_with_openssl),
		cmocka_unit_test(published_digests_are_read),
		cmocka_unit_test(only_hex_digits_pass),
		cmocka_unit_test(names_go_both_ways),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
