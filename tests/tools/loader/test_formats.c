#include "tests/support/unit.h"
#include "tests/tools/loader/transcript.h"

#define ANN "ann@spam.example"
#define BOB "bob@spam.example"
#define US "us@example.org"
#define BOTH ANN " " BOB
#define MD5 "93942e96f5acd83e2e047ad8fe03114d"
#define EXPORT "# bloomgate export version=1 digest=sha1 kinds=5\n"

/* What is expected is a transcript or, after "error: ", a part of the message. */
struct sample {
	const char *text, *expected;
	struct feed_options options;
};

static bool reads_as_expected(const struct sample *sample)
{
	const char *expected = sample->expected;
	bool fails = slice_starts_with_word(slice_of(expected), "error: "), agrees;
	struct buf words = { 0 };
	struct error err;

	if (transcribe(slice_of(sample->text), &sample->options, &words, &err) < 0) {
		buf_printf(&words, " error: %s", err.text);
		agrees = fails && strstr(err.text, expected + strlen("error: "));
	} else {
		agrees = strcmp(buf_string(&words), expected) == 0;
	}
	if (!agrees)
		print_error("%s\n\tgave: %s\n\tnot:  %s\n\n", sample->text, buf_string(&words), expected);
	buf_free(&words);
	return agrees;
}

#define FORMAT_TEST(samples) \
	static void test_##samples(void **state) \
	{ \
		size_t wrong = 0; \
		for (size_t i = 0; i < COUNT_OF(samples); i++) \
			wrong += !reads_as_expected(&(samples)[i]); \
		assert_int_equal(wrong, 0); \
	}

static const struct sample plain_lines[] = {
	{ "", "" },
	{ ANN "\r" BOB, BOTH },
	{ "\ufeff" ANN "\r\n\r\n\u00a0" BOB "\u200b\r\n", BOTH },
	{ "\xa0" ANN "\xa0\nren\xe9@spam.example\n", ANN " rené@spam.example" },
	{ "# " US "\n// " US "\n; see " US "\n-----\n" ANN "\n", ANN },
	{ ANN " # by " US "\n" BOB " ; by " US "\n", BOTH },
	{ ANN "#note\n" BOB " (by " US ")\na#b@spam.example // " US "\n", BOTH " a#b@spam.example" },
	{ ANN " phishing since May\n" BOB " - see example.org\n", BOTH },
	{ ANN " # by " US ", " US "\n" BOB " # by " US ", " US "\n", BOTH },
	{ ANN " reported by " US "\n" BOB " reported by <" US ">\n", ANN " ?1 " BOB " ?2" },
	{ ANN " example.org is his host\n" BOB " evidence.eml\n", BOTH },
	{ ANN " ok to block\n" BOB " 512 messages\n", BOTH },
	{ ANN "; " BOB "\n", BOTH },
	{ ANN "," BOB " # two\n", BOTH },
	{ ANN " " BOB "\n", BOTH },
	{ ANN "; " BOB "\n" BOB "; " ANN "\n", BOTH " " BOB " " ANN },
	{ ANN ", " BOB "\n" ANN "\n", BOTH " " ANN },
	{ ANN " " BOB " spam\n", ANN " ?1" },
	{ ANN "\n" BOB "\n" US ",OK\n" US " whitelist\n", BOTH " ?3 ?4" },
	{ "com\nemail\n", "com ?2" },
	{ "com\n", "?1", { .allows = true } },
	{ ANN "\n;" BOB "\n", ANN " ?2" },
	{ ANN ",\n'" BOB "',\n“" ANN "”\nmailto:" BOB "\n", BOTH " " BOTH },
	{ "1. " ANN "\n- " BOB "\n   17 " ANN "\n2026-05-03 " BOB "\n", BOTH " " BOTH },
	{ "\"Lee, Ann\" <" ANN ">, Bob<" BOB ">\n", BOTH },
	{ "Lee, Ann <" ANN ">\nRay, Bob <" BOB ">\n<" ANN ">\n", BOTH " " ANN },
	{ "PayPal.com <" ANN ">\n\"" US "\" <" BOB ">\n" ANN " <" ANN ">\n", BOTH " " ANN },
	{ ANN "\n" US " <" BOB ">\nspam.example seen at <" US ">\n", ANN " ?2 ?3" },
	{ ANN "\nbob@ spam.example\nbob @spam.example\nbob@spam,example\nbob@spam. example\n", ANN " ?2 ?3 ?4 ?5" },
	{ "ann@ # anywhere\n*@one.example\n*.two.example\n.xyz\n", "ann@ @one.example .two.example .xyz" },
	{ "\"ann lee\"@spam.example\n", "\"ann lee\"@spam.example" },
	{ ANN " SYMBOL:5\n/^bob@spam/i\n192.0.2.1\nbob\nhttp://spam.example/x\n", ANN " ?2 ?3 ?4 ?5" },
	{ MD5 "\n" MD5 "  -\n" ANN "\n", "#md5 #md5 " ANN },
	{ ANN "\n" BOB "\n" US " OK\n", BOTH " !" US },
	{ ANN " mail.example evidence.zip\n" BOB "\n" BOB "\n", ANN " ?1 ?1 " BOB " " BOB },
	{ ANN ",spam.example\n", ANN " ?1" },
	{ ANN ", one.example two.example; " BOB "; spam.example\n",
	  ANN " one.example two.example " BOB " spam.example" },
};

static const struct sample titles[] = {
	{ "Blocked senders, March\n\n" ANN "\n", ANN },
	{ "[Blocklist]\nSenders blocked at example.org\n03.05.2026\nemail\n" ANN "\n", ANN },
	{ "Spam filter\n" ANN "\nTotal: 1\n", ANN " ?3" },
	{ "example.org blocklist\n" ANN "\n" BOB "\n", "?1 " BOTH },
	{ "one.example bad\ntwo.example worse\n", "one.example two.example" },
	{ "Kept by Us <" US ">\n" ANN "\n", "?1 " ANN },
	{ "ann@@spam.example\n" BOB "\n", "?1 " BOB },
	{ "ann[at]spam.example\n" BOB "\n", "?1 " BOB },
	{ "ann at spam.example\n" BOB "\n", "?1 " BOB },
	{ "bad[.]example\nWorse(.)example phishing\n" BOB "\n", "?1 ?2 " BOB },
	{ "*spam*\n/^ann/\nhxxp://bad[.]example/x\n" BOB "\n", "?1 ?2 ?3 " BOB },
	{ "ann(at)spam(dot)example\n" BOB "\n", "?1 " BOB },
	{ "[senders]\n==blocked==\n```text\n\nsenders:\n" BOB "\n", BOB },
	{ "v1.2\nU.S. senders\n" BOB "\n", BOB },
	{ "not-an-address\n" BOB "\n", "?1 " BOB },
	{ "192.0.2.1\n" BOB "\n", "?1 " BOB },
	{ "93942e96f5acd83e2e047ad8fe0311\n" MD5 "\n", "?1 #md5" },
	{ "\n<!DOCTYPE html>\n" US "\n", "error: web page" },
	{ "Warning\n<html lang=en>\n" US "\n", "error: web page" },
	{ "<html>\n" US "\n", "?1 " US, { .force = true } },
	{ "<a@spam.example>\n", "a@spam.example" },
	{ ANN, "error: no format \"yaml\"", { .format = "yaml" } },
	{ "Blocked senders\nnot an entry\nnor this\n" ANN "\n???\n*\n", "?2 ?3 " ANN " ?5 ?6" },
	{ "blocked senders\nkept by hand\n\n" ANN "\n", ANN },
	{ "blocked senders\nemail\n" ANN "\n", ANN },
	{ "<ul>\n<li>Write to\n" US "\n", "error: web page" },
	{ "<b>Not found</b>, " US "\n", "error: web page" },
	{ "Sorry, not found\n<p>Please, write to " US "\n", "error: web page" },
	{ "name,email\n<b>Ann</b>&nbsp;," ANN "\nBob," BOB "\n", BOTH },
	{ "why\tdomain\nspam\tone.example\n<a href=x>see</a>\ttwo.example\n", "one.example two.example" },
};

static const struct sample tables[] = {
	{ "email,reason\n" ANN ",x\n" BOB ",y", BOTH },
	{ "sep=;\nName;Wer\nLee, Ann;" ANN "\n", ANN },
	{ "Export of 3 May;;\n\nName;E-Mail;Date\n\"Lee; Ann\";" ANN ";03.05.2026\n;;\n;\"" BOB "\";\n", BOTH },
	{ "17\t" ANN "\t2026-05-03\n18\t" BOB "\t2026-05-04\n", BOTH },
	{ "note,address\n\"two\nlines\"," ANN "\n\"says \"\"hi\"\"\", \"Bob <" BOB ">\" \n", BOTH },
	{ "| who | why |\n|---|---|\n| " ANN " | x |\n", ANN },
	{ ";" ANN "\n;" BOB "\n", BOTH },
	{ "# it's, \"odd\n# email,why\n" ANN ",x\n#" US ",x\n", ANN },
	{ "email,why\n" ANN ",x\nemail,why\n" BOB ",y\n", BOTH },
	{ "name,email\nAnn,nothing\nCarl,\nLee, Ann," ANN "\nBob," BOB "\n#1 fan," ANN "\n", "?2 ?3 ?4 ?4 " BOB " ?6" },
	{ "17,nothing,2026-05-03\n18," BOB ",2026-05-04\n", "?1 " BOB },
	{ "Ann,ann[at]spam.example\nBob," BOB "\n", "?1 " BOB },
	{ "bad[.]example;phishing\none.example;spam\n", "?1 one.example" },
	{ "Seen at (approx.),who\nMay," BOB "\n", BOB },
	{ "Exported by," US "\n\nname,email\nAnn," ANN "\n", "?1 " ANN },
	{ "email,note\n\"" ANN "; " BOB "\",from " US "\n", BOTH },
	{ "date,file,site\n03.05.2026,report.pdf,spam.example\n", "spam.example" },
	{ "id,who\n" MD5 "," ANN "\n", ANN },
	{ "id,email_md5\n" MD5 "," MD5 "\n", "#md5" },
	{ "domain,source\nspam.example,example.org\n", "spam.example" },
	{ "domain,reporter\nspam.example," US "\n", "spam.example" },
	{ "email,domain\n" ANN ",spam.example\n", ANN },
	{ "email,status\n" ANN ",OK\n" BOB ",550 unknown\n", BOTH },
	{ "email,action\n" ANN ",REJECT\n" US ",OK\n" BOB ",HOLD\n", ANN " !" US " ?4" },
	{ ANN ",REJECT\n" US ",OK\n", ANN " !" US },
	{ "Senders, March\n" ANN "\n" BOB "\n" US " OK\n", BOTH " !" US },
	{ "\"" ANN " REJECT\"\n\"" US " OK\"\n", ANN " !" US },
	{ "deny," ANN "\nallow," US "\n", ANN " ?2" },
	{ "spammer,reporter\n" ANN "," US "\n", "error: feed:1: several columns" },
	{ "email,domain\n" ANN ",\n,one.example\n", "error: \"email\", \"domain\"" },
	{ ANN ";" US "\n" BOB ";" US "\n", "error: --format plain" },
	{ ANN "  " US "\n" BOB " " US "\n", "error: several columns" },
	{ ANN "," US ",2026-05-03\n", "error: several columns" },
	{ "ip,reporter\n192.0.2.1," US "\n", "error: \"reporter\"" },
	{ "id,count\n" MD5 ",3\n", "error: \"id\"" },
	{ "Spammer,reporter\n" ANN "," US "\n", ANN, { .column = "spammer" } },
	{ US "," ANN "\n", ANN, { .column = "2" } },
	{ "who\n" ANN "\n", ANN, { .column = "who" } },
	{ "a,b\n" ANN "," US "\n", "error: the columns are \"a\", \"b\"", { .column = "c" } },
	{ "email,why\n" ANN ",\"cut", "error: feed:2: a quote opens here and is never closed" },
	{ "\"" ANN "\"\n\"bob@sp", "error: never closed" },
	{ "email,why\n" ANN ",\"x\n" BOB ",\"y\"\n", "error: swallows" },
	{ "name,contact\nAnn," ANN "\n", ANN },
	{ "key,value\n" ANN ",spam\n", ANN },
	{ ANN ",example.org,2026\n" BOB ",example.net,2026\n", BOTH },
	{ "spam.example," US ",2026\n", "error: several columns" },
	{ "user.id,user.email\n1," ANN "\n2," BOB "\n", BOTH },
	{ "first.name,email\nAnn," ANN "\n", ANN },
	{ "user.name,user.email\nAnn," ANN "\n", ANN, { .column = "user.email" } },
	{ "temp.email,spam\n" ANN ",spam\n", "temp.email " ANN },
	{ "email\n" ANN "\n\"bob@sp", "error: never closed" },
};

static const struct sample json[] = {
	{ "[]", "" },
	{ "\ufeff [\"" ANN "\",\"bob\\u0040spam.example\"]", BOTH },
	{ "Blocked\n# a comment\n[\n\"" ANN "\",\n3,\nnull,\n\"\",\n\"x\"]", ANN " ?5 ?6 ?8" },
	{ "[{\"id\": 123456789012345678901234, \"Email\": \"" ANN "\"},\n{\"id\": 2},\n{\"email\": \"" BOB "\"}]",
	  ANN " ?2 " BOB },
	{ "{\"user\": {\"mail\": \"" ANN "\"}}\n{\"x\": 1}\n{\"user\": {\"mail\": null}}\n", ANN " ?2 ?3" },
	{ "{\"contact\": \"" US "\", \"data\": [\"" ANN "\", \"" BOB "\"], \"count\": 2}", BOTH },
	{ "{\"data\": [{\"a\": \"" ANN "\", \"b\": \"" US "\"}]}", ANN, { .column = "a" } },
	{ "[[\"" ANN "\", \"spam\"], [\"" BOB "\", \"spam\"]]", BOTH },
	{ "[\"ren\xe9@spam.example\"]", "rené@spam.example" },
	{ "{\"blocked\": [\"" ANN "\"], \"allowed\": [\"" US "\"]}", "error: \"blocked\", \"allowed\"" },
	{ "{\"error\": \"quota\", \"contact\": \"" US "\"}", "error: one object with the key \"contact\"" },
	{ "[{\"email\": \"" US "\", \"action\": \"allow\"}]", "error: says that it is allowed" },
	{ "{\"error\": \"quota\"}", "error: no key" },
	{ "{\"" ANN "\": \"OK\"}", "error: as its keys" },
	{ "[{\"email\": \"" ANN "\"}]", "error: no record has the key \"who\"", { .column = "who" } },
	{ "[\"" ANN "\", \"bob@sp", "error: cut short" },
	{ "[\"" ANN "\",\n\"" BOB "\"", "error: feed:2: the JSON is cut short" },
	{ "{\"email\": \"" ANN "\"}\n{\"email\": \"" BOB "\"", "error: cut short" },
	{ "[\"" ANN "\"]\n\"bob@sp", "error: cut short" },
	{ "[\"" ANN "\"\n\"" BOB "\"]", "error: feed:2: the JSON is broken" },
	{ "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "error: nested more than 32" },
	{ "[{\"id\": \"" ANN "\", \"source\": \"example.org\"}]", ANN },
	{ "{\"contact\": \"" ANN "\"}\n{\"contact\": \"" BOB "\"}\n", BOTH },
};

#define RULES "a.example REJECT\nb.example OK\nc.example DUNNO\nd.example relay\ne.example 550 No\nf.example HOLD\n"

static const struct sample maps[] = {
	{ RULES, "a.example !b.example !c.example !d.example e.example ?6" },
	{ RULES, "!a.example b.example !c.example d.example !e.example ?6", { .allows = true } },
	{ "Our access map\n\n" ANN "\tREJECT Go, away\n" US "\tOK\n", ANN " !" US },
	{ ANN " 554 5.7.1 Write to\n  " US "\n" BOB "\n\tREJECT\n", BOTH },
	{ "  " ANN " REJECT\n  " US "\u00a0OK # friend\n  xyz REJECT\n", ANN " !" US " .xyz" },
	{ ANN " REJECT\n" BOB " my_class\n" BOB " 450 later\n" BOB "\n", ANN " ?2 ?3 ?4" },
	{ "192.0.2 REJECT\n10 REJECT\n2001:db8::1 REJECT\n<> REJECT\n/x/ REJECT\nann@ REJECT\n",
	  "?1 ?2 ?3 ?4 ?5 ann@" },
	{ "From:" ANN " ERROR:5.7.1:550 No\nfrom:" BOB " ERROR:\"550 No\"\nFrom:xyz DISCARD\nFrom:" US " SKIP\n",
	  BOTH " .xyz !" US },
	{ "To:" US " REJECT\nConnect:spam.example REJECT\nFrom:" ANN " ERROR:4.2.2:450 Full\n", "?1 ?2 ?3" },
	{ ANN " 550 No\n" BOB " 571 No\n", BOTH },
	{ "score X 5\nblacklist_from " ANN ", *@a.example # " US "\nwelcomelist_from " US "\n",
	  ANN " @a.example !" US },
	{ "blocklist_from " ANN "\nwhitelist_from " US "\n", "!" ANN " " US, { .allows = true } },
	{ "blocklist_from *spam* a?@a.example *@*.a.example\nwhitelist_auth " US "\nblacklist_to " US "\n",
	  "?1 ?1 .a.example ?2 ?3" },
	{ "127.0.0.1 localhost localhost.localdomain\n127.0.1.1 mx.example.org mx\nff02::1 ip6-allnodes\n"
	  "0.0.0.0 0.0.0.0\n0.0.0.0\ta.example b.example # " US "\n192.0.2.1 nas.example.org\n",
	  "a.example b.example ?6" },
	{ "127.0.0.1 REJECT\n" ANN " REJECT\n", "?1 " ANN },
	{ "127.0.0.1 localhost mx.example.org\n::1 mx.example.org mx\n127.0.0.1 a.example ; not localhost\n",
	  "a.example" },
};

static const struct sample exports[] = {
	{ EXPORT MD5 "\n#x@spam.example\n" US "\tDUNNO\n# bloomgate end entries=3\n", "#key #x@spam.example !" US },
	{ EXPORT US "\tDUNNO\n" ANN "\n# bloomgate end entries=2", "!" US " " ANN, { .allows = true } },
	{ EXPORT "# bloomgate end entries=0\n", "" },
	{ EXPORT ANN "\n", "error: cut short" },
	{ EXPORT ANN "\n", "error: cut short", { .format = "plain" } },
	{ EXPORT ANN "\n# bloomgate end entries=2\n", "error: feed:3: the export is cut short" },
	{ EXPORT "# bloomgate end entries=0\n" ANN "\n", "error: after the export's last line" },
	{ "# bloomgate export version=2 digest=md5 kinds=1\n", "error: version 2" },
	{ "# bloomgate export version=1 dig", "error: first line is damaged" },
};

FORMAT_TEST(plain_lines)
FORMAT_TEST(titles)
FORMAT_TEST(tables)
FORMAT_TEST(json)
FORMAT_TEST(maps)
FORMAT_TEST(exports)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_plain_lines), cmocka_unit_test(test_titles), cmocka_unit_test(test_tables),
		cmocka_unit_test(test_json),        cmocka_unit_test(test_maps),   cmocka_unit_test(test_exports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
