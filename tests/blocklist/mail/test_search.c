#include "blocklist/mail/search.h"
#include "blocklist/mail/simple.h"
#include "tests/support/unit.h"

/* Keys with spaces between: ~ marks a wrapped one, and a publisher's spelling is followed by its entry. */
static const char *describe(struct buf *out, const struct search *search)
{
	buf_clear(out);
	for (const struct search_key *key = search->keys; key < search->keys + search->count; key++) {
		buf_printf(out, "%s%s%.*s", out->len ? " " : "", key->wrapped ? "~" : "",
			   SLICE_ARGS(search_key_text(search, key)));
		if (key->kind == ENTRY_PUBLISHED)
			buf_printf(out, "{%.*s}", SLICE_ARGS(search_key_entry(search, key)));
	}
	return buf_string(out);
}

static void assert_keys(struct slice address, unsigned kinds, const char *wanted)
{
	struct search search = { 0 };
	struct buf got = { 0 };
	struct error err;

	assert_ok(search_add(&search, address, kinds, &err));
	assert_string_equal(describe(&got, &search), wanted);
	buf_free(&got);
	search_free(&search);
}

static const struct {
	const char *address;
	unsigned kinds;
	const char *keys;
} searches[] = {
	{ "Ann+x@a.b.c", ENTRY_PLAIN_KINDS, "ann+x@a.b.c ann@a.b.c @a.b.c a.b.c .b.c b.c .c c ann+x@ ann@" },
	{ "Ann@a.b.c", ENTRY_DOMAIN | ENTRY_LOCAL, "a.b.c b.c c ann@" },
	{ "+x@a", ENTRY_ADDRESS, "+x@a" },
	{ "A.b+c@GoogleMail.com", ENTRY_ADDRESS | ENTRY_AT_DOMAIN,
	  "ab+c@gmail.com ab@gmail.com @googlemail.com @gmail.com" },
	{ "a.b@gmail.com", ENTRY_DOMAIN | ENTRY_LOCAL, "gmail.com googlemail.com com a.b@ ab@" },
	{ "PRVS=01+f=ann+x@a", ENTRY_ADDRESS, "prvs=01+f=ann+x@a ann+x@a ann@a" },
	{ "msprvs1=19abc=ann@a", ENTRY_ADDRESS, "msprvs1=19abc=ann@a ann@a" },
	{ "btv1==123==ann@a", ENTRY_ADDRESS, "btv1==123==ann@a ann@a" },
	{ "prvs=ann@a", ENTRY_ADDRESS, "prvs=ann@a" },
	{ "SRS0=h=TT=b=x=y@a", ENTRY_ADDRESS | ENTRY_DOMAIN, "srs0=h=tt=b=x=y@a a ~x=y@b ~b" },
	{ "SRS0-h=TT=b=prvs=1=x@a", ENTRY_ADDRESS, "srs0-h=tt=b=prvs=1=x@a ~prvs=1=x@b ~x@b" },
	{ "SRS1=h=c==g=TT=b=x@a", ENTRY_DOMAIN, "a ~b" },
	{ "srs1+h=c=+g=TT=b=x@a", ENTRY_DOMAIN, "a ~b" },
	{ "prvs=1=SRS0=h=TT=b=SRS0=h=TT=c=x@a", ENTRY_DOMAIN, "a ~b ~c" },
	{ "SRS0=@a", ENTRY_DOMAIN, "a" },
	{ "A.b+C@Gmail.com", ENTRY_PUBLISHED,
	  "ab+c@gmail.com A.b+C@Gmail.com{ab+c@gmail.com} a.b+c@gmail.com{ab+c@gmail.com} ab@gmail.com "
	  "A.b@Gmail.com{ab@gmail.com} a.b@gmail.com{ab@gmail.com} gmail.com googlemail.com com" },
	{ "a@xn--tda.de", ENTRY_PUBLISHED, "a@xn--tda.de a@ü.de{a@xn--tda.de} xn--tda.de ü.de{xn--tda.de} de" },
	{ "", ENTRY_PLAIN_KINDS, "" },
	{ "<>", ENTRY_PLAIN_KINDS, "" },
	{ "@", ENTRY_PLAIN_KINDS, "" },
	{ "<Postmaster>", ENTRY_PLAIN_KINDS, "postmaster@" },
	{ "a@[192.0.2.1]", ENTRY_PLAIN_KINDS, "a@" },
	{ "a@b!.c.d", ENTRY_PLAIN_KINDS, ".c.d c.d .d d a@" },
	{ "a\xff+\xff@b", ENTRY_PLAIN_KINDS, "@b b" },
	{ "a+\xff@b", ENTRY_ADDRESS, "a@b" },
	{ "a@b@c", ENTRY_AT_DOMAIN, "@c ~@b" },
	{ "\"x@b\"@a", ENTRY_ADDRESS, "\"x@b\"@a ~x@b" },
	{ "c!x%d%b@a", ENTRY_DOMAIN, "a ~c ~b ~d" },
	{ "x+1%f%e%d%c%b@a", ENTRY_DOMAIN, "a ~b ~c ~d ~f" },
	{ "x+SRS=h=TT=c=y%b@a", ENTRY_ADDRESS, "x+srs=h=tt=c=y%b@a x@a ~x+srs=h=tt=c=y@b ~x@b ~y@c" },
	{ "SRS0=h=TT=b=c!x@a", ENTRY_DOMAIN, "a ~b ~c" },
	{ "%b@a", ENTRY_DOMAIN, "a" },
	{ "SRS0=h=TT=B=X.y+z@a", ENTRY_DOMAIN | ENTRY_GLOB, "a ~x.y+z@b ~b" },
	{ "a(b@c", ENTRY_AT_DOMAIN, "@c" },
	{ "<a@b>@c", ENTRY_AT_DOMAIN, "@c ~@b" },
};

static void test_keys_come_most_specific_first(void **state)
{
	for (size_t i = 0; i < COUNT_OF(searches); i++)
		assert_keys(slice_of(searches[i].address), searches[i].kinds, searches[i].keys);
}

static void test_what_an_mta_lets_through_hides_nothing(void **state)
{
	static const char *const senders[] = {
		"<<ann@a.example>>",     "<Name <ann@a.example>>", "<ann(c)@a.example>",     "< ann @ a . example >",
		"<a.example!ann>",       "<ann%a.example>",        "<@r,@s:ann@a.example>",  "\"ann\"@a.example..",
		"\"ann@a.example\"",     "<\"ann@a.example>",      "<ann@a.example> SIZE=1", "ann@a.example<",
		"<list:ann@a.example;>", "a\\nn@(x@y)a.example",   "ann@ａ。example",        "ann@a.example (x@y)",
	};

	for (size_t i = 0; i < COUNT_OF(senders); i++)
		assert_keys(slice_of(senders[i]), ENTRY_ADDRESS, "ann@a.example");
}

static void test_padding_hides_nothing(void **state)
{
	static const struct {
		const char *before, *padding, *after, *key;
	} padded[] = {
		{ "", "a", "@spam.example", "@spam.example" },
		{ "ann+", "x", "@spam.example", "ann@spam.example" },
		{ "ann", "(c)", "@spam.example", "ann@spam.example" },
		{ "", "(", "ann@spam.example", "ann@spam.example" },
		{ "", "<", "ann@spam.example", "ann@spam.example" },
		{ "a", ".", "nn@gmail.com", "ann@gmail.com" },
		{ "ann@", "b.", "spam.example", "spam.example" },
		{ "ann@", "b", ".spam.example", ".spam.example" },
		{ "ann@sp", "\xc2\xad", "am.example", "ann@spam.example" },
		{ "SRS0=", "h", "=TT=spam.example=ann@relay.example", "ann@spam.example" },
	};
	struct search search = { 0 };
	struct buf sender = { 0 };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(padded); i++) {
		bool found = false;

		buf_clear(&sender);
		buf_append_string(&sender, padded[i].before);
		for (int copies = 0; copies < 70000; copies++)
			buf_append_string(&sender, padded[i].padding);
		buf_append_string(&sender, padded[i].after);
		search_clear(&search);
		assert_ok(search_add(&search, buf_slice(&sender), ENTRY_PLAIN_KINDS | ENTRY_PUBLISHED, &err));
		for (size_t j = 0; j < search.count; j++)
			found |= slice_equal(search_key_text(&search, &search.keys[j]), slice_of(padded[i].key));
		if (!found)
			fail_msg("%s%s...%s", padded[i].before, padded[i].padding, padded[i].after);
	}
	buf_free(&sender);
	search_free(&search);
}

/* Mostly sound addresses of every length, some with one byte changed to anything. */
static void make_address(struct buf *out, uint64_t *seed)
{
	static const char *const domains[] = { "gmail.com", "GoogleMail.com", "Hotmail.com", "a.b.example",
					       "x",         "xn--tda.de",     "a..b",        "a.1",
					       "a.b.",      "a_b.Z-9.co" };
	static const char characters[] = "abcdefghijklmnopqrstuvwxyzabcxyzAZ0189._-+=";
	size_t variety = random_below(seed, 2) ? 26 : sizeof(characters) - 1;

	buf_clear(out);
	for (uint64_t len = random_below(seed, random_below(seed, 2) ? 12 : 64); len; len--)
		buf_append_char(out, characters[random_below(seed, variety)]);
	buf_printf(out, "@%s", domains[random_below(seed, COUNT_OF(domains))]);
	if (!random_below(seed, 3))
		out->data[random_below(seed, out->len)] = (char)random_next(seed);
}

static void assert_scans_agree(enum cpu_level level, struct slice text)
{
	struct simple_address tuned, portable;
	char lower[SIMPLE_MAX], lower_portable[SIMPLE_MAX];

	simple_addresses_fold(level, &text, 1, lower, &tuned);
	simple_addresses_fold(CPU_PORTABLE, &text, 1, lower_portable, &portable);
	require(tuned.at == portable.at);
	if (!tuned.at)
		return;
	assert_memory_equal(lower, lower_portable, text.len);
	require(tuned.domain_dots == portable.domain_dots && tuned.tagged == portable.tagged &&
		tuned.gmail == portable.gmail && tuned.canonical == portable.canonical &&
		tuned.had_capitals == portable.had_capitals);
}

/* Returns whether it needed only its case folded. */
static bool assert_folds_agree(struct slice text)
{
	struct entry tuned, plain;
	char lower[ENTRY_MAX + 1];
	const char *cause = entry_parse_plain(text, &plain);

	for (enum cpu_level level = CPU_AVX2; level <= cpu_level(); level++)
		assert_scans_agree(level, text);
	require(entry_parse(text, &tuned) == cause);
	require(cause || (tuned.kind == plain.kind && tuned.len == plain.len && strcmp(tuned.text, plain.text) == 0));
	if (!entry_fold_simple_address(text, lower))
		return false;
	require(!cause && plain.kind == ENTRY_ADDRESS);
	assert_slice(slice_make(lower, text.len), plain.text);
	return true;
}

static void test_the_tuned_paths_equal_their_twins(void **state)
{
	enum { ROUNDS = 60000 };
	struct search tuned = { 0 }, plain = { 0 };
	struct buf address = { 0 }, got = { 0 }, wanted = { 0 };
	struct error err;
	uint64_t seed = 1, simple = 0;

	for (int round = 0; round < ROUNDS; round++) {
		unsigned kinds = (unsigned)random_below(&seed, 2 * ENTRY_PUBLISHED);

		make_address(&address, &seed);

		/* With no room to spare, so that the sanitizer sees any read outside. */
		char *exact = malloc(address.len);

		require(exact);
		memcpy(exact, address.data, address.len);
		simple += assert_folds_agree(slice_make(exact, address.len));
		if (round % 2) {
			search_clear(&tuned);
			search_clear(&plain);
		}
		assert_ok(search_add(&tuned, slice_make(exact, address.len), kinds, &err));
		assert_ok(search_add_plain(&plain, buf_slice(&address), kinds, &err));
		assert_string_equal(describe(&got, &tuned), describe(&wanted, &plain));
		for (size_t i = 0; i < plain.count; i++)
			assert_int_equal(tuned.keys[i].kind, plain.keys[i].kind);
		free(exact);
	}
	assert_in_range(simple, ROUNDS / 4, ROUNDS * 3 / 4);
	search_free(&tuned);
	search_free(&plain);
	buf_free(&address);
	buf_free(&got);
	buf_free(&wanted);
}

static void test_a_batch_has_the_keys_of_each_address(void **state)
{
	enum { COUNT = 300 };
	struct search batched = { 0 }, plain = { 0 };
	struct buf addresses[COUNT] = { { 0 } }, got = { 0 }, wanted = { 0 };
	struct slice texts[COUNT];
	size_t ends[COUNT];
	struct error err;
	uint64_t seed = 2;

	for (size_t i = 0; i < COUNT; i++) {
		make_address(&addresses[i], &seed);
		texts[i] = buf_slice(&addresses[i]);
	}
	assert_ok(search_add_many(&batched, texts, COUNT, ENTRY_PLAIN_KINDS, ends, &err));
	for (size_t i = 0; i < COUNT; i++) {
		assert_ok(search_add_plain(&plain, texts[i], ENTRY_PLAIN_KINDS, &err));
		assert_int_equal(ends[i], plain.count);
		buf_free(&addresses[i]);
	}
	assert_string_equal(describe(&got, &batched), describe(&wanted, &plain));
	search_free(&batched);
	search_free(&plain);
	buf_free(&got);
	buf_free(&wanted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_keys_come_most_specific_first),
		cmocka_unit_test(test_what_an_mta_lets_through_hides_nothing),
		cmocka_unit_test(test_padding_hides_nothing),
		cmocka_unit_test(test_the_tuned_paths_equal_their_twins),
		cmocka_unit_test(test_a_batch_has_the_keys_of_each_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
