#include "tools/filter/tokens.h"

#include <ctype.h>

#include "store/bloom/bloom.h"
#include "tests/support/unit.h"

static void gather(void *context, const struct key128 *keys, const uint32_t *owners, size_t count)
{
	buf_append(context, keys, count * sizeof(*keys));
}

/* `tokens` has a newline after each. */
static void assert_tokens(enum token_kind kind, struct slice text, struct slice tokens)
{
	struct buf got = { 0 }, wanted = { 0 };
	struct tokenizer tokenizer = { kind, gather, &got };
	struct error err;

	assert_ok(tokenizer_scan(&tokenizer, text, 0, &err));
	tokenizer_flush(&tokenizer);
	for (struct slice token; slice_next_word(&tokens, "\n", &token);) {
		char padded[16] = "";

		if (kind == TOKENS_WORDS && token.len < sizeof(padded))
			token = slice_make(memcpy(padded, token.data, token.len), sizeof(padded));

		struct key128 key = bloom_hash(token);

		buf_append(&wanted, &key, sizeof(key));
	}
	if (!slice_equal(buf_slice(&got), buf_slice(&wanted)))
		fail_msg("wrong tokens (%zu) in: %.*s", got.len / sizeof(struct key128), SLICE_ARGS(text));
	tokenizer_free(&tokenizer);
	buf_free(&got);
	buf_free(&wanted);
}

static const struct {
	enum token_kind kind;
	const char *text, *tokens;
} cases[] = {
	{ TOKENS_WORDS, "", "" },
	{ TOKENS_WORDS, "It's snake_case, B2B!", "it\ns\nsnake\ncase\nb2b\n" },
	{ TOKENS_WORDS, "@[`{/:", "" },
	{ TOKENS_WORDS, "ÉCOLE—Straße“x”", "école\nstrasse\nx\n" },
	{ TOKENS_WORDS, "ΟΔΟΣ οδος Привет", "οδοσ\nοδοσ\nпривет\n" },
	{ TOKENS_WORDS,
	  "E\xcc\x81"
	  "cole \xcc\x81x",
	  "école\nx\n" },
	{ TOKENS_WORDS, "हिन्दी 東京、٣٤", "हिन्दी\n東京\n٣٤\n" },
	{ TOKENS_WORDS, "one\xfftwo\xc3 three\xe2\x82", "one\ntwo\nthree\n" },
	{ TOKENS_WORDS,
	  "a\xc2\xa0"
	  "b😀c 1\xef\xb8\x8f",
	  "a\nb\nc\n1\n" },
	{ TOKENS_WORDS, "Sixteen0Letters1 Seventeen0Letters", "sixteen0letters1\nseventeen0letters\n" },
	{ TOKENS_WORDS, "ÜBERWACHUNGSGESELLSCHAFT ﬃ", "überwachungsgesellschaft\nffi\n" },
	{ TOKENS_ADDRESSES, "from=<Ann@Spam.Example>, to=<b+x@y.example>", "ann@spam.example\nb+x@y.example\n" },
	{ TOKENS_ADDRESSES, "write to ann@spam.example.", "ann@spam.example\n" },
	{ TOKENS_ADDRESSES, "'o'hara@x.example' “bo@x.example”", "o'hara@x.example\nbo@x.example\n" },
	{ TOKENS_ADDRESSES, "sasl_username=ann@x.example", "sasl_username=ann@x.example\nann@x.example\n" },
	{ TOKENS_ADDRESSES, "bounce-ann=x.example@list.example", "bounce-ann=x.example@list.example\n" },
	{ TOKENS_ADDRESSES, "mailto:a@x.example|b@x.example", "a@x.example\nb@x.example\n" },
	{ TOKENS_ADDRESSES, "<\"ann\"@x.example>", "ann@x.example\n" },
	{ TOKENS_ADDRESSES, "A.nn@googlemail.com", "ann@gmail.com\n" },
	{ TOKENS_ADDRESSES, "ann@Bücher.example", "ann@xn--bcher-kva.example\n" },
	{ TOKENS_ADDRESSES,
	  "\xff"
	  "ann@x.example\xff",
	  "ann@x.example\n" },
	{ TOKENS_ADDRESSES, "@ @x.example ann@ ..@x.example @@", "" },
	{ TOKENS_LINES, " As It Is \r", " As It Is \n" },
	{ TOKENS_SEEN, "line\r", "line\r\n" },
};

static void test_tokens(void **state)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_tokens(cases[i].kind, slice_of(cases[i].text), slice_of(cases[i].tokens));
}

/* Runs of every length fall on every edge of a block, and there are more than one batch holds. */
static void test_ascii_words_are_those_of_a_plain_loop(void **state)
{
	uint64_t seed = 1;

	for (size_t round = 0; round < 600; round++) {
		struct buf text = { 0 }, tokens = { 0 };
		uint64_t word_length = 1 + round % 100;

		for (size_t i = 0; i < (round % 100 == 2 ? 20000 : round); i++) {
			char c = random_below(&seed, word_length) ? "aZ09Az"[i % 6] : (char)random_below(&seed, 128);

			buf_append_char(&text, c);
			buf_append_char(&tokens, isalnum(c) ? ascii_lower(c) : '\n');
		}
		assert_tokens(TOKENS_WORDS, buf_slice(&text), buf_slice(&tokens));
		buf_free(&text);
		buf_free(&tokens);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_tokens),
		cmocka_unit_test(test_ascii_words_are_those_of_a_plain_loop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
