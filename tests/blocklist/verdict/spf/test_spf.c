/* RFC 7208, section by section, against a zone in memory. */
#include <arpa/inet.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/coding.h"
#include "base/words.h"
#include "blocklist/verdict/spf/answer.h"
#include "blocklist/verdict/spf/spf.h"
#include "tests/support/unit.h"

#define V4 "192.0.2.10"
#define V6 "2001:db8::cb01"
#define V6_POINTER "1.0.b.c.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa"
#define TEN(text) text text text text text text text text text text
#define LABEL_60 TEN("abcdef")

/* A bar parts the values. Without any, the lookup fails. */
static const struct {
	const char *name;
	ns_type type;
	const char *values;
} zone[] = {
	{ "d.example", ns_t_a, "192.0.2.10|192.0.2.11" },
	{ "d.example", ns_t_aaaa, V6 },
	{ "d.example", ns_t_mx, "gone1.example|gone2.example|gone3.example|MX.d.example" },
	{ "mx.d.example", ns_t_a, "192.0.2.129" },
	{ "ten.example", ns_t_mx, "a.b|a.b|a.b|a.b|a.b|a.b|a.b|a.b|a.b|d.example" },
	{ "eleven.example", ns_t_mx, "d.example" TEN("|a.b") },
	{ "null.example", ns_t_mx, "." },
	{ "shaky.example", ns_t_mx, "down.example" },
	{ "down.example", ns_t_a },
	{ "down.example", ns_t_txt },
	{ "10.2.0.192.in-addr.arpa", ns_t_ptr, "down.example|liar.d.example|far.example|Host.D.example" },
	{ "11.2.0.192.in-addr.arpa", ns_t_ptr, TEN("a.b|") "d.example" },
	{ "12.2.0.192.in-addr.arpa", ns_t_ptr },
	{ V6_POINTER, ns_t_ptr, "d.example" },
	{ "far.example", ns_t_a, V4 },
	{ "host.d.example", ns_t_a, V4 },
	{ "yes.example", ns_t_txt, "v=spf1 +all" },
	{ "no.example", ns_t_txt, "v=spf1 -all" },
	{ "soft.example", ns_t_txt, "v=spf1 ~all" },
	{ "bad.example", ns_t_txt, "v=spf1 +all nonsense" },
	{ "two.example", ns_t_txt, "v=spf1 +all|v=spf1 +all" },
	{ "own.example", ns_t_txt, "v=spf1 a" },
	{ "own.example", ns_t_a, "198.51.100.1" },
	{ "xn--bcher-kva.example", ns_t_txt, "v=spf1 +all" },
};

struct resolver {
	const char *terms; /* of d.example and email.example.com */
	struct arena arena;
	char last[300];
	unsigned patience; /* so many lookups are answered */
};

static enum dns_state look_up(void *context, const char *name, ns_type type, struct slice *records_r)
{
	struct resolver *resolver = context;
	AUTO(buf_free) struct buf records = { 0 }, own = { 0 };
	uint8_t address[16];
	char text[64];

	if (!resolver->patience--)
		return DNS_PENDING;
	snprintf(resolver->last, sizeof(resolver->last), "%s", name);
	buf_printf(&own, "v=spf1 %s", resolver->terms);
	if (type == ns_t_txt && is_one_of(slice_of(name), "d.example email.example.com"))
		encode_slice(&records, buf_slice(&own));
	for (size_t i = 0; i < COUNT_OF(zone); i++) {
		if (zone[i].type != type || strcmp(zone[i].name, name) != 0)
			continue;
		if (!zone[i].values)
			return DNS_FAILED;
		for (struct slice rest = slice_of(zone[i].values), value; slice_next_word(&rest, "|", &value);) {
			slice_copy(value, text, sizeof(text));
			if (inet_pton(type == ns_t_a ? AF_INET : AF_INET6, text, address) == 1)
				value = slice_make(address, type == ns_t_a ? 4 : 16);
			encode_slice(&records, value);
		}
	}
	*records_r = arena_text(&resolver->arena, buf_slice(&records));
	return DNS_ANSWERED;
}

static enum spf_result check(struct resolver *resolver, const char *client, const char *sender)
{
	const struct envelope mail = { slice_of(client), .helo = slice_of("yes.example"), .sender = slice_of(sender) };
	enum spf_result result = spf_check(&mail, look_up, resolver);

	arena_free(&resolver->arena);
	return result;
}

static const struct {
	const char *terms;
	enum spf_result result;
	const char *client, *sender;
} cases[] = {
	/* 2.4 and 4.3: whose record counts */
	{ "-all", SPF_PASS, V4, "" },
	{ "-all", SPF_FAIL, V4, "<@relay.example:\"a b\"@D.Example.>" },
	{ "-all", SPF_FAIL, V4, "SRS0=h=t=yes.example=a@d.example" },
	{ "-all", SPF_FAIL, V4, "a%yes.example@d.example" },
	{ "-all", SPF_PASS, V4, "a@bücher.example" },
	{ "+all", SPF_NONE, V4, "a@x..d.example" },
	{ "+all", SPF_NONE, V4, "a@sub.d.example" },
	{ "+all", SPF_NONE, V4, "a@example" },
	{ "+all", SPF_NONE, V4, "postmaster" },
	{ "+all", SPF_NONE, "unknown" },
	/* 4.4 to 4.7 */
	{ "", SPF_TEMPERROR, V4, "a@down.example" },
	{ "", SPF_PERMERROR, V4, "a@two.example" },
	{ "", SPF_NEUTRAL },
	{ "  ?ALL  ", SPF_NEUTRAL },
	{ "~all +all", SPF_SOFTFAIL },
	{ "+all nonsense", SPF_PERMERROR },
	{ "+all\t-all", SPF_PERMERROR },
	{ "+all a:é.example", SPF_PERMERROR },
	{ "+-all", SPF_PERMERROR },
	{ "all:d.example", SPF_PERMERROR },
	/* 4.6.4 */
	{ TEN("a:own.example ") "+all", SPF_PASS },
	{ TEN("a:own.example ") "a", SPF_PERMERROR },
	{ "include:d.example", SPF_PERMERROR },
	{ "redirect=d.example", SPF_PERMERROR },
	{ "a:gone.example mx:gone.example +all", SPF_PASS },
	{ "a:gone.example mx:gone.example exists:gone.example +all", SPF_PERMERROR },
	{ "mx:ten.example", SPF_PASS },
	{ "mx:eleven.example", SPF_PERMERROR },
	{ "ptr -all", SPF_FAIL, "192.0.2.11" },
	{ "exists:" TEN("%{p}") ".example", SPF_PERMERROR },
	/* 5.2 */
	{ "~include:yes.example", SPF_SOFTFAIL },
	{ "include:no.example include:soft.example include:own.example", SPF_NEUTRAL },
	{ "include:own.example", SPF_PASS, "198.51.100.1" },
	{ "include:down.example +all", SPF_TEMPERROR },
	{ "include:bad.example +all", SPF_PERMERROR },
	{ "include:gone.example +all", SPF_PERMERROR },
	{ "include +all", SPF_PERMERROR },
	/* 5.3 and 5.4 */
	{ "a", SPF_PASS, "192.0.2.11" },
	{ "a", SPF_PASS, "::ffff:192.0.2.11" },
	{ "a", SPF_PASS, V6 },
	{ "a/30", SPF_NEUTRAL, "192.0.2.12" },
	{ "a/29//128", SPF_PASS, "192.0.2.12" },
	{ "a/0", SPF_NEUTRAL, "2001:db8::1" },
	{ "a:d.example.//64", SPF_PASS, "2001:db8::1" },
	{ "a:down.example +all", SPF_TEMPERROR },
	{ "a/33", SPF_PERMERROR },
	{ "a/08", SPF_PERMERROR },
	{ "a//129", SPF_PERMERROR },
	{ "a:example", SPF_PERMERROR },
	{ "a:d.123", SPF_PERMERROR },
	{ "a:d.example-", SPF_PERMERROR },
	{ "a:d..example +all", SPF_PASS },
	{ "mx -all", SPF_FAIL },
	{ "mx/24", SPF_PASS },
	{ "mx:far.example mx:null.example", SPF_NEUTRAL },
	{ "mx:shaky.example +all", SPF_TEMPERROR },
	/* 5.5 */
	{ "ptr", SPF_PASS },
	{ "ptr", SPF_PASS, V6 },
	{ "ptr:liar.d.example ptr:ost.d.example ptr:down.example", SPF_NEUTRAL },
	{ "ptr ~all", SPF_SOFTFAIL, "192.0.2.12" },
	{ "ptr/24", SPF_PERMERROR },
	/* 5.6 and 5.7 */
	{ "ip4:192.0.2.77/24", SPF_PASS },
	{ "ip4:192.0.2.11 ip6:::/0 ip6:::ffff:192.0.2.10", SPF_NEUTRAL },
	{ "ip4:0.0.0.0/0 -ip6:2001:DB8::/32", SPF_FAIL, V6 },
	{ "ip4:192.0.2", SPF_PERMERROR },
	{ "ip4:2001:db8::1", SPF_PERMERROR },
	{ "ip6:192.0.2.10", SPF_PERMERROR },
	{ "ip6:::1//64", SPF_PERMERROR },
	{ "exists:own.example", SPF_PASS, V6 },
	{ "exists", SPF_PERMERROR },
	/* 6 */
	{ "redirect=no.example ip4:" V4, SPF_PASS },
	{ "redirect=yes.example ?all", SPF_NEUTRAL },
	{ "ip4:10.0.0.1 Redirect=soft.example", SPF_SOFTFAIL },
	{ "redirect=gone.example", SPF_PERMERROR },
	{ "redirect=yes.example redirect=yes.example", SPF_PERMERROR },
	{ "+redirect=yes.example", SPF_PERMERROR },
	{ "-all exp=down.example", SPF_FAIL },
	{ "-all exp=a.example exp=b.example", SPF_PERMERROR },
	{ "x-1.y=%{c}:z a= x-1.y=2 +all", SPF_PASS },
	{ "1x=y +all", SPF_PERMERROR },
	/* 7.1 */
	{ "+all a:%.example", SPF_PERMERROR },
	{ "+all a:%{x}.example", SPF_PERMERROR },
	{ "+all a:%{c}.example", SPF_PERMERROR },
	{ "+all a:%{d0}", SPF_PERMERROR },
	{ "+all a:%{d", SPF_PERMERROR },
	{ "+all a:%{d}x", SPF_PERMERROR },
	{ "a:%{d99999999999999999999}", SPF_PASS },
};

static void test_results(void **state)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *client = cases[i].client ? cases[i].client : V4;
		const char *sender = cases[i].sender ? cases[i].sender : "ann@d.example";
		enum spf_result result = SPF_UNASKED;

		/* No result may come before the answers that it needs. */
		for (unsigned answers = 0; !result && answers < 200; answers++)
			result = check(&(struct resolver){ cases[i].terms, .patience = answers }, client, sender);
		if (result != cases[i].result)
			fail_msg("'%s' for %s from %s gave %d, not %s", cases[i].terms, sender, client, result,
				 spf_result_name(cases[i].result));
	}
}

/* The sender, and the first of these, are those of section 7.4. */
static void test_macros(void **state)
{
	static const char *const macros[][4] = {
		{ "%{s}", "strong-bad@email.example.com" },
		{ "%{o}.%{d4}.%{d2}.%{d1}", "email.example.com.email.example.com.example.com.com" },
		{ "%{dr}.%{d2r}", "com.example.email.example.email" },
		{ "%{l}.%{l-}.%{lr}.%{lr-}.%{l1r-}", "strong-bad.strong.bad.strong-bad.bad.strong.strong" },
		{ "%{ir}.%{v}._spf.%{d2}", "10.2.0.192.in-addr._spf.example.com" },
		{ "%{ir}.%{v}.arpa", V6_POINTER, V6 },
		{ "%{S}.%{h}", "strong-bad%40email.example.com.yes.example" },
		{ "a%%b%_c%-d.example", "a%b c%20d.example" },
		{ "%{s2@-}", NULL },
		{ "%{s3R.-}", "example.bad@email.strong" },
		{ "%{p}.x", "far.example.x" },
		{ "%{p}.x", "host.d.example.x", V4, "ann@d.example" },
		{ "%{p}.x", "unknown.x", "192.0.2.12" },
		{ "%{l}.x", "postmaster.x", V4, "@d.example" },
		{ "cut.%{l}.%{l}.%{l}.%{l}.%{d}", LABEL_60 "." LABEL_60 "." LABEL_60 "." LABEL_60 ".d.example", V4,
		  LABEL_60 "@d.example" },
	};

	for (size_t i = 0; i < COUNT_OF(macros); i++) {
		const char *const *macro = macros[i];
		char terms[200];
		struct resolver resolver = { terms, .patience = 100 };

		snprintf(terms, sizeof(terms), "exists:%s", macro[0]);
		assert_int_equal(check(&resolver, macro[2] ? macro[2] : V4,
				       macro[3] ? macro[3] : "strong-bad@email.example.com"),
				 macro[1] ? SPF_NEUTRAL : SPF_PERMERROR);
		assert_string_equal(resolver.last, macro[1] ? macro[1] : "email.example.com");
	}
}

#define BYTES(text) \
	{ \
		text, sizeof(text) - 1 \
	}
#define REPLY(code, answers, authorities) "\0\0\x81" code "\0\1\0" answers "\0" authorities "\0\0\1d\0\0\x10\0\1"
#define RECORD(type, ttl, length) "\xc0\x0c\0" type "\0\1\0\0\0" ttl "\0" length
#define SOA \
	RECORD("\6", "\x40", "\x16") \
	"\0\0" \
	"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" \
	"\0\0\0\x20"

static void test_replies(void **state)
{
	static const struct {
		struct slice reply;
		ns_type type;
		const char *records; /* NULL if it is refused */
		uint32_t ttl;
	} replies[] = {
		{ BYTES(REPLY("\0", "\3", "\0") RECORD("\5", "\7", "\2") "\xc0\x0c" RECORD(
			  "\x10", "\x40", "\x0a") "\4v=SP\4f1 a" RECORD("\x10", "\x40", "\x08") "\7v=spf10"),
		  ns_t_txt, "\x08v=SPf1 a", 7 },
		{ BYTES(REPLY("\0", "\1", "\0") RECORD("\x0f", "\x09", "\6") "\0\5\1m\xc0\x0c"), ns_t_mx, "\3m.d", 9 },
		{ BYTES(REPLY("\3", "\0", "\1") SOA), ns_t_txt, "", 0x20 },
		{ BYTES(REPLY("\0", "\0", "\0")), ns_t_txt, "", 0 },
		{ BYTES(REPLY("\2", "\0", "\0")), ns_t_txt },
		{ BYTES(REPLY("\0", "\1", "\0") RECORD("\1", "\1", "\3") "abc"), ns_t_a },
		{ BYTES(REPLY("\0", "\1", "\0") RECORD("\x10", "\1", "\3") "\7v="), ns_t_txt },
		{ BYTES(REPLY("\0", "\1", "\0") RECORD("\x0c", "\1", "\2") "\xc0\x1f"), ns_t_ptr },
		{ BYTES(REPLY("\0", "\1", "\0")), ns_t_txt },
	};

	for (size_t i = 0; i < COUNT_OF(replies); i++) {
		AUTO(buf_free) struct buf records = { 0 };
		uint32_t ttl;

		assert_int_equal(answer_read(replies[i].reply, replies[i].type, &records, &ttl),
				 replies[i].records != NULL);
		if (replies[i].records) {
			assert_slice(buf_slice(&records), replies[i].records);
			assert_int_equal(ttl, replies[i].ttl);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_results), cmocka_unit_test(test_macros),
					    cmocka_unit_test(test_replies) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
