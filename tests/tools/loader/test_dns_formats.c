/* The lists of DNS servers and ad blockers. */
#include "tests/tools/loader/samples.h"

#define SOA " IN SOA ns.example. admin.example. (\n 1 ; serial\n 2 3 4 5 )\n  NS ns.example.\n"

static const struct sample rpz[] = {
	{ "$TTL 1h\n@" SOA "a.example CNAME .\n*.b.example 60 IN CNAME *.\nc.example IN 60 cname rpz-drop. ; why\n",
	  "@a.example .b.example @c.example" },
	{ "a.example CNAME rpz-passthru.\nb.example CNAME b.example.\n", "!@a.example !@b.example" },
	{ "a.example CNAME rpz-passthru.\nb.example CNAME .\n", "@a.example !@b.example", { .allows = true } },
	{ "$ORIGIN Rpz.Example.\n@" SOA "a.example.rpz.example. CNAME .\nb.example. CNAME .\nxrpz.example. CNAME .\n",
	  "@a.example ?7 ?8" },
	{ "$ORIGIN .\nrpz.example" SOA "$ORIGIN example.rpz.example.\na CNAME .\n$ORIGIN b\n* CNAME .\n@ CNAME .\n",
	  "@a.example .b.example @b.example" },
	{ "zone.example." SOA "a.example CNAME .\nb.example.zone.example. CNAME .\n", "@a.example @b.example" },
	{ "@" SOA "a.example. CNAME .\nb.example.rpz.local. CNAME .\n", "@a.example ?6" },
	{ "@" SOA "32.1.2.0.192.rpz-ip CNAME .\nns.a.example.rpz-nsdname CNAME .\n* CNAME .\n$INCLUDE x\n",
	  "?5 ?6 ?7 ?8" },
	{ "@" SOA "a.example TXT \"(;\"\n  CNAME .\nb.example A 192.0.2.1\n", "?5 @a.example ?7 (!@b.example)" },
	{ "@ IN SOA a. b. (\n1 2\n", "error: feed:1: a parenthesis opens here" },
	{ ANN "\n" BOB "\na.example CNAME rpz-passthru.\n", BOTH " !@a.example" },
};

static const struct sample adblock[] = {
	{ "||b.a.example^\n@@||A.example^\n||*.a.example^\n||a.example^\n0.0.0.0 c.a.example\n||xa.example^\n",
	  "?1 !a.example ?3 ?4 ?5 xa.example" },
	{ "@@||b.a.example^\n||a.example^$important\n@@||a.example^\n@@||c.a.example^$important\n",
	  "?1 a.example ?3 !c.a.example" },
	{ "@@||*.a.example^\n||a.example^\n||b.a.example^\n", "!.a.example a.example ?3" },
	{ "Our list\n\n@@|a.example^|\n||a.example^\n||b.a.example^\n|a.example^\n",
	  "!@a.example a.example b.a.example ?6" },
	{ "@@||a.example^$script\n||b.a.example^\n", "?1 b.a.example" },
	{ "[Adblock Plus 2.0]\n! By " US "\n!a.example\n||a.example^\n@@||b.a.example^|\n||*.c.example^$important\n",
	  "a.example !b.a.example .c.example" },
	{ "||a.example/ads\n||a.example^*/x\na.example##.ad\n##.ad\n/ad/\n||a.example\n||a*.example^\n# note\n",
	  "?1 ?2 ?3 ?4 ?5 ?6 ?7" },
	{ "||a.example^$third-party\n||a.example^$domain=b.example|c.example\n||d.example^$badfilter\n",
	  "?1 ?2 ?3 (!d.example)" },
	{ ANN "\n" BOB "\n@@||a.example^\n" ANN "\nb.example#@#.ad\n", BOTH " !a.example " ANN " ?5" },
};

static const struct sample dnsmasq[] = {
	{ "address=/a.example/.b.example/0.0.0.0\naddress=/c.example/#\naddress=/d.example/::1 # "
	  "why\nlocal=/*.e.example/\n"
	  "server=/f.example/\n",
	  "a.example b.example c.example d.example .e.example f.example" },
	{ "server=/a.example/127.0.0.1#5353\nserver=/b.example/#\naddress=/c.example/192.0.2.1\n",
	  "?1 (!a.example) ?2 (!b.example) ?3 (!c.example)" },
	{ "no-resolv\nserver=192.0.2.1\naddress=/#/0.0.0.0\nlocal=/*a.example/\nlocal=//\n", "?1 ?2 ?3 ?4 ?5" },
};

static const struct sample rbldnsd[] = {
	{ ":127.0.0.2:Listed, ask " US "\na.example\n*.b.example :3:why\n.c.example whitelist abuser\n!d.c.example\n",
	  "@a.example .b.example c.example !@d.c.example" },
	{ "#$SOA 0 ns.example us.example.org 0 1h 1h 1w 1h\n!.a.example\n192.0.2.1\n", "!a.example ?3" },
	{ "$DATASET generic @\nwww.example A 192.0.2.1\n$DATASET dnset:names @\na.example\n", "?2 @a.example" },
	{ "a.example\n.b.example\n", "a.example .b.example" },
	{ "a.example\n.b.example\n", "@a.example b.example", { .format = "rbldnsd" } },
	{ "::1 localhost\n0.0.0.0 a.example\n", "a.example" },
};

FORMAT_TEST(rpz)
FORMAT_TEST(adblock)
FORMAT_TEST(dnsmasq)
FORMAT_TEST(rbldnsd)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rpz),
		cmocka_unit_test(test_adblock),
		cmocka_unit_test(test_dnsmasq),
		cmocka_unit_test(test_rbldnsd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
