/* The ways in which a file says "not this one". */
#include "tests/tools/loader/samples.h"
#include "tools/loader/content/sections.h"

#define WHERE(...) \
	.where = (char *const[]){ __VA_ARGS__ }, .where_count = sizeof((char *[]){ __VA_ARGS__ }) / sizeof(char *)
#define TWO(column, first, second) "email," column "\n" ANN "," first "\n" BOB "," second "\n"
#define ON_DAY(day) "user" day "@spam.example,2026-05-0" day " 10:00:00\n"
#define SEVEN_DATES ON_DAY("1") ON_DAY("2") ON_DAY("3") ON_DAY("4") ON_DAY("5") ON_DAY("6") ON_DAY("7")
#define STOPS "error: --where"
#define SHIELDED "(!" US ")"

static const struct sample flags[] = {
	{ TWO("doNotEmail", "1", "0"), "error: feed:3: by the column \"doNotEmail\"" },
	{ TWO("doNotEmail", "1", "0"),
	  "error: \"1\" in 1 row, \"0\" in 1 row; choose the rows with --where doNotEmail=1," },
	{ TWO("Is Blocked?", "Yes", "No"), STOPS },
	{ TWO("ISBLOCKED", "x", ""), "error: nothing in 1 row" },
	{ TWO("blocked", "false", "false"), STOPS },
	{ TWO("blocked", "", ""), STOPS },
	{ TWO("blocked", "true", "maybe"), STOPS },
	{ TWO("HasOptedOutOfEmail", "WAHR", "FALSCH"), STOPS },
	{ TWO("do_not_contact", "t", "f"), STOPS },
	{ TWO("unsubscribed_at", "2026-05-03", ""), STOPS },
	{ TWO("unsubscribed_at", "", "NULL") SEVEN_DATES, "error: --where 'unsubscribed_at=*'," },
	{ TWO("unsubscribed_at", "", "no") SEVEN_DATES, "error: --where unsubscribed_at=VALUE," },
	{ TWO("status", "unsubscribed", "active"), "error: feed:3: by the column \"status\"" },
	{ TWO("subscribed", "1", "1"), STOPS },
	{ TWO("Accepts Marketing", "no", "yes"), "error: --where 'Accepts Marketing=no'" },
	{ TWO("can_email", "0", "1"), STOPS },
	{ TWO("not_blocked", "0", "1"), STOPS },
	{ TWO("enabled", "1", "0"), STOPS },
	{ TWO("enabled", "0", "0"), STOPS },
	{ TWO("deleted", "0", "1"), STOPS },
	{ TWO("is_spam", "1", "0"), STOPS },
	{ ANN ",true\n" BOB ",false\n", STOPS },
	{ TWO("blocked", "TRUE", "1"), BOTH },
	{ TWO("subscribed", "no", "no"), BOTH },
	{ TWO("enabled", "1", "1"), BOTH },
	{ TWO("deleted", "0", "0"), BOTH },
	{ TWO("spam", "0", "17"), BOTH },
	{ TWO("blocked_by", "cron", ""), BOTH },
	{ TWO("blocked_at", "2026-05-03", ""), BOTH },
	{ TWO("blocked_by_staff", "True", "False"),
	  "error: --where blocked_by_staff=True, or take them all with --all-rows" },
	{ TWO("on_blocklist", "Y", ""), STOPS },
	{ TWO("Sperre", "checked", ""), STOPS },
	{ TWO("has_attachment", "1", "0"), STOPS },
	{ TWO("zakázáno", "ANO", "ne"), STOPS },
	{ TWO("закрыт", "ИСТИНА", "ЛОЖЬ"), STOPS },
	{ TWO("blocked,disposable", "1,1", "1,0"), STOPS },
	{ TWO("a", "yes # since May", "no"), STOPS },
	{ TWO("a", "1", "0") "Total,7\n", STOPS },
	{ TWO("a", "yes", "yes") TWO("a", "no", "no"), STOPS },
	{ TWO("blocked_by_staff", "false", "false"), STOPS },
	{ TWO("on_whitelist", "true", "true"), STOPS },
	{ TWO("a", "false", ""), BOTH },
	{ TWO("a", "true", "1"), BOTH },
	{ TWO("a", "1", "2"), BOTH },
	{ TWO("country", "NO", "DE"), BOTH },
	{ TWO("doNotPhone", "0", "0"), BOTH },
	{ TWO("blocked,disposable", "1,0", "1,0"), BOTH },
	{ TWO("status,unsubscribed_at", "unsubscribed,2026-05-03", "bounced,"), BOTH },
	{ TWO("subscribed_at", "2026-05-03", ""), BOTH },
	{ TWO("a", "1", "0"), STOPS, { .allows = true } },
	{ TWO("blocked", "1", "0"), BOTH, { .force = true } },
	{ TWO("blocked", "1", "0"), BOTH, { .all_rows = true } },
	{ TWO("subscribed", "1", "1"), BOTH, { .allows = true } },
	{ TWO("subscribed", "1", "0"), "error: --where subscribed=1", { .allows = true } },
};

static const struct sample statuses[] = {
	{ TWO("status", "unsubscribed", "subscribed"), "error: --where status=unsubscribed," },
	{ TWO("Status", "confirmed", "confirmed"), STOPS },
	{ TWO("state", "bounced", "active"), STOPS },
	{ TWO("status", "active", "expired"), STOPS },
	{ TWO("status", "OK", "550 unknown"), STOPS },
	{ TWO("status", "blocked", "not blocked"), STOPS },
	{ TWO("status", "blocked", "allowed"), ANN " ?3 (!" BOB ")" },
	{ TWO("wb", "B", "W"), STOPS },
	{ TWO("label", "spam", "ham"), STOPS },
	{ TWO("Zustellung", "abgemeldet", "angemeldet"), STOPS },
	{ TWO("action", "REJECT", "pass"), STOPS },
	{ ANN ",B\n" BOB ",W\n", STOPS },
	{ TWO("event", "bounce", "delivered"),
	  "error: \"delivered\" in 1 row; choose the rows with --where event=bounce," },
	{ TWO("event", "something else", "Open"), STOPS },
	{ TWO("event", "email.bounced", "email.delivered"), "error: --where event=email.bounced," },
	{ TWO("status", "bounced", "Clicked link"), STOPS },
	{ TWO("händelse", "bounce", "click"), STOPS },
	{ TWO("event", "", "delivered") SEVEN_DATES SEVEN_DATES US ",ham\n", "error: \"ham\" in 1 row" },
	{ TWO("event", "bounce", "delivered"), BOTH, { .all_rows = true } },
	{ TWO("event", "bounce", "dropped"), BOTH },
	{ TWO("n,x", "7,REJECT", "8,OK"), ANN " !" BOB },
	{ TWO("x", "blacklist_from", "whitelist_from"), ANN " ?3 (!" BOB ")", { .all_rows = true } },
	{ TWO("x", "Blocked senders", "Safe senders"), ANN " ?3 (!" BOB ")" },
	{ "x,value\nemail-src," ANN "\nemail-dst," US "\n", ANN " ?3" },
	{ TWO("status", "new", "reported"), BOTH },
	{ TWO("status", "active", "active"), BOTH },
	{ TWO("type", "phishing", "url"), BOTH },
	{ TWO("name", "White", "Lee"), BOTH },
	{ TWO("reason", "removed from whitelist", "spam"), BOTH },
	{ "preference,value\nblacklist_from," ANN "\nwhitelist_from," US "\n", ANN " ?3 " SHIELDED },
	{ "list,email\nBlocked senders," ANN "\nSafe Senders," US "\n", ANN " ?3 " SHIELDED },
	{ "list,email\nblacklist," ANN "\nwhitelist," US "\n", "?2 (!" ANN ") " US, { .allows = true } },
	{ "type,value\nemail-src," ANN "\nemail-dst," US "\nfilename,report.zip\nurl,one.example\ndomain,two.example\n",
	  ANN " ?3 ?4 ?5 two.example" },
	{ "type,value\nemail-src," ANN "\nip-dst,192.0.2.1\nmutex,x\n", ANN " ?3 ?4" },
	{ TWO("score", "5", "-5"), ANN " ?3" },
	{ ANN "\t5\n" BOB "\t-5\n", ANN " ?2" },
	{ "email,score\na@,2\nb@,3\nc@,4\nd@,5\ne@,6\nf@,7\ng@,8\nh@,9\ni@,10\nj@,-2\nk@,11\n",
	  "a@ b@ c@ d@ e@ f@ g@ h@ i@ ?11 k@" },
};

static const struct sample free_text[] = {
	{ TWO("display_name", "Trusted Sender", "Help Desk"), BOTH },
	{ TWO("display_name", "whitelist", ""), BOTH },
	{ TWO("x", "Email delivered", "Message sent"), BOTH },
	{ "name,email\n# 1 deal," ANN "\nDesk," BOB "\n", "?2 " BOB },
	{ TWO("Anzeige", "Trusted Sender", ""), BOTH },
	{ TWO("x", "allow", "Your parcel"), BOTH },
	{ TWO("x", "OK", "Your parcel") US ",REJECT\n", BOTH " " US },
	{ TWO("x", "delivered", "Your parcel"), BOTH },
	{ TWO("x", "no", "Your parcel"), BOTH },
	{ TWO("remarks", "checked", ""), BOTH },
	{ TWO("spam_subject", "no", "Your parcel"), BOTH },
	{ ANN ",victim\n" BOB ",Your parcel\n" US ",-5\n", BOTH " " US },
	{ "[{\"x\": \"allow\", \"email\": \"" ANN "\"}, {\"email\": \"" BOB "\", \"x\": \"Desk\"}]", BOTH },
	{ "[{\"email\": \"" ANN "\", \"words\": [\"safe\", \"parcel\"]}]", ANN },
};

static const struct sample conditions[] = {
	{ TWO("type,a", "x,1", "x,0"), BOTH, { WHERE("type=x") } },
	{ TWO("type,blocked_by_staff", "x,1", "x,0"), STOPS, { WHERE("type=x") } },
	{ TWO("blocked,bounced,newsletter", "1,1,1", "1,0,0"), BOTH, { WHERE("blocked=1") } },
	{ TWO("blocked,deleted", "1,1", "1,0"), STOPS, { WHERE("blocked=1") } },
	{ TWO("a,event", "x,bounce", "x,open"), STOPS, { WHERE("a=x") } },
	{ TWO("a,event", "x,bounce", "y,open"), ANN, { WHERE("a=x") } },
	{ TWO("a", "x", "y"), "error: no row meets", { WHERE("a=z"), .is_sole_input = true, .all_rows = true } },
	{ TWO("doNotEmail", "1", "0"), ANN, { WHERE("donotemail=1") } },
	{ TWO("status", "Bounced", "subscribed"), ANN, { WHERE("status=bounced, cleaned") } },
	{ TWO("a,b", "1,2", "1,3"), BOB, { WHERE("a=1", "b=3") } },
	{ TWO("a", "1.0", "1.5"), ANN, { WHERE("a=1") } },
	{ TWO("a", "x", "y"), "error: has such values as \"x\", \"y\"", { WHERE("a=z"), .is_sole_input = true } },
	{ TWO("a", "1", "2"), BOTH, { WHERE("a=1", "a=2") } },
	{ TWO("a", "\"x, y\"", ""), ANN, { WHERE("a=x, y") } },
	{ TWO("a", "x", ""), BOB, { WHERE("a=") } },
	{ TWO("a", "x", ""), ANN, { WHERE("a=*") } },
	{ TWO("a", "x", "NULL"), ANN, { WHERE("a=*") } },
	{ TWO("a", "x", "\\N"), ANN, { WHERE("a=*") } },
	{ TWO("a", "2026-05-03", "0000-00-00 00:00:00"), ANN, { WHERE("a=*") } },
	{ TWO("a", "+", "-"), ANN, { WHERE("a=*") } },
	{ TWO("a", "+", ""), BOB, { WHERE("a=") } },
	{ TWO("a", "0", "NULL"), BOB, { WHERE("a=") } },
	{ TWO("a", "EU", "NA"), BOB, { WHERE("a=na") } },
	{ ANN ",B\n" BOB ",W\n", ANN, { WHERE("2=b") } },
	{ TWO("a", "1", "0") ",0\n", ANN, { WHERE("a=1") } },
	{ TWO("doNotEmail,status", "1,active", "0,subscribed"), ANN, { WHERE("doNotEmail=1") } },
	{ TWO("type,blocked", "phishing,1", "phishing,0"), STOPS, { WHERE("type=phishing") } },
	{ TWO("a", "1", "0"), "error: no column \"b\" for --where; the columns are", { WHERE("b=1") } },
	{ TWO("a", "1", "0"), "error: no condition", { WHERE("a") } },
	{ ANN " REJECT\n", "error: --where", { WHERE("a=1") } },
};

static const struct sample halves[] = {
	{ "user,domain\nann,spam.example\n", "error: --column 'user@domain'" },
	{ "host;local_part\n@spam.example;ann@\n", "error: two halves", { .force = true } },
	{ "[{\"domain\": \"spam.example\", \"mailbox\": \"ann\"}]", "error: --column 'mailbox@domain'" },
	{ "user,domain\nann,spam.example\n,one.example\nbob@,@spam.example\n",
	  ANN " ?3 " BOB,
	  { .column = "user@domain" } },
	{ "[{\"domain\": \"spam.example\", \"user\": \"ann\"}]", ANN, { .column = "user@domain" } },
	{ "user,domain\nadmin,spam.example\n", "spam.example", { .column = "domain" } },
	{ "user,domain\n" ANN ",spam.example\n", ANN },
	{ "ann,spam.example\nbob,spam.example\n", "error: --column '1@2'" },
	{ "ann,spam.example\nbob,spam.example\n", ANN " " BOB, { .column = "1@2" } },
	{ "name,domain\nann,spam.example\n", "error: --column 'name@domain'" },
	{ "name,domain\nAcme,spam.example\n", "spam.example" },
	{ "name,domain\none,one.example\n", "one.example" },
	{ "phishing,spam.example\nspam,one.example\n", "spam.example one.example" },
	{ "user,email,domain\nann," ANN ",spam.example\n", ANN },
};

#define RECORDS(first, second) "[{" first "\"email\": \"" ANN "\"},\n{\"email\": \"" BOB "\"" second "}]"

static const struct sample records[] = {
	{ RECORDS("\"blocked\": true, ", ", \"blocked\": false"), "error: feed:2: by the key \"blocked\"" },
	{ RECORDS("\"blocked\": true, ", ""), STOPS },
	{ RECORDS("\"seen\": true, ", ""), STOPS },
	{ RECORDS("\"action\": \"OK\", ", ", \"action\": \"REJECT\""), "!" ANN " " BOB },
	{ RECORDS("", ", \"prefs\": {\"subscribed\": true}"), "error: prefs.subscribed" },
	{ RECORDS("\"blocked\": true, ", ", \"blocked\": true"), BOTH },
	{ RECORDS("\"blocked\": null, ", ", \"blocked\": true"), BOB, { WHERE("blocked=TRUE") } },
	{ RECORDS("", ", \"p\": {\"tags\": [\"a\", \"b\"]}"), BOB, { WHERE("tags=b") } },
	{ RECORDS("", ""), "error: no key \"x\" for --where", { WHERE("x=1") } },
	{ RECORDS("", ", \"list\": \"whitelist\""), ANN " ?2 (!" BOB ")" },
	{ "[{\"value\": \"" US "\", \"type\": \"email-dst\"}, {\"type\": \"email-src\", \"value\": \"" ANN "\"}]",
	  "?1 " ANN },
	{ "{\"status\": \"ok\", \"data\": [\"" ANN "\"], \"whitelisted\": 3}", ANN },
	{ "{\"blocked\": [\"" ANN "\"], \"allowed\": [\"" US "\"]}", "!" US " " ANN },
	{ "{\"blocked\": [\"" ANN "\"], \"allowed\": [\"" US "\"]}", "!" ANN " " US, { .allows = true } },
	{ "{\"block\": [\"" ANN "\"], \"doNotBlock\": [\"" US "\"]}", "!" US " " ANN },
	{ "{\"whitelist\": {\"emails\": [\"" US "\"]}}", "!" US },
	{ "{\"whitelist\": [\"" US "\"]}", US, { .column = "whitelist" } },
	{ "[{\"emails\": [\"" ANN "\"], \"type\": \"deny\"}, {\"emails\": [\"" US "\"], \"type\": \"allow\"}]",
	  ANN " ?1 " SHIELDED },
	{ "{\"rows\": [{\"email\": \"" US "\"}], \"type\": \"allow\"}", "error: only after the entries" },
	{ "{\"rows\": [{\"email\": \"" US "\"}], \"enabled\": false}", STOPS },
};

static const struct sample sections[] = {
	{ "[whitelist]\n" US "\n[blacklist]\n" ANN "\n", "!" US " " ANN },
	{ "[whitelist]\n" US "\n[blacklist]\n" ANN "\n", US " !" ANN, { .allows = true } },
	{ "allowed_senders:\n  people:\n    - " US "\nspam:\n- " ANN "\nwhitelist:\n- \"" US "\"\n",
	  "!" US " " ANN " !" US },
	{ "mail:\n  safe senders: # ours\n    - " US "\n  others:\n    - " ANN "\n", "!" US " " ANN },
	{ "blacklist: [" ANN ", " BOB "]\nwhitelist: [one.example, " US "]\n", BOTH " !one.example !" US },
	{ "deny = [\n \"" ANN "\",\n]\nallow = [\n \"" US "\",\n]\n", ANN " !" US },
	{ ANN "\n== Whitelist ==\n" US "\nBlocked senders\n" BOB "\n", ANN " !" US " " BOB },
	{ "[blacklist]\n" ANN ",spam\n" BOB ",spam\n[whitelist]\n" US ",friend\n", BOTH " !" US },
	{ "email,name\n" ANN ",Ann\nWhitelist,\n" US ",We\n", ANN " !" US },
	{ "Whitelist\n" US " OK\n" ANN " REJECT\n", "!" US " " ANN },
	{ "# whitelist\nallow: true\n" ANN "\n", ANN },
	{ "spam.example\n!" ANN "\n! " BOB "\n!ok.spam.example # ours\n",
	  "spam.example !" ANN " !" BOB " !ok.spam.example" },
	{ ANN " safe mode scam\n" BOB " (May)\n" US " allow since May\n", BOTH " ?3 " SHIELDED },
	{ ANN " (not allowed)\n" US " (whitelisted)\n" US " - do not block\n", ANN " ?2 " SHIELDED " ?3 " SHIELDED },
	{ ANN " 2.5\n" BOB " -1\n" US " KNOWN:-3.0\n", ANN " ?2 ?3" },
	{ US " -1\n", US, { .allows = true } },
	{ ".*%.*\n!@\n" ANN "\n*.*\n<>\n-----\n* * *\n,,\n", "?1 ?2 " ANN " ?4 ?5" },
	{ TWO("a", "1", "2") ".*\n", BOTH " ?4" },
};

static const struct sample rules[] = {
	{ "example.org REJECT\n" US " HOLD\n" US " check_policy_service x\n",
	  "example.org ?2 " SHIELDED " ?3 " SHIELDED },
	{ "example.org REJECT\n" US " permit\n" ANN " 1700000000\n" BOB " 550\n",
	  "example.org !" US " !" ANN " !" BOB },
	{ ANN " 550\n" BOB " 554\n", BOTH },
	{ ANN " REJECT\n" BOB " 550 #5.1.0 Address rejected\n", BOTH },
	{ ANN "\n" ANN "\n" BOB " 3\n" US " OK\n", ANN " " BOTH " !" US },
	{ "localhost REJECT\nxyz HOLD\n", ".localhost (@localhost) ?2 (!.xyz) (!@xyz)" },
	{ "blacklist-from " ANN " " BOB "\nunblocklist_from ANN@spam.example\n", BOB },
	{ "blacklist_from " ANN "\nunblacklist_from " ANN "\nblacklist_from " ANN "\n", ANN },
	{ "blacklist_from *@spam.example\nunblacklist_from " ANN "\n", "@spam.example ?2" },
	{ "include x.cf\nifplugin A\nif (1)\nendif\nblacklist_from " US "\nendif\nblacklist_from " ANN "\n",
	  "?1 ?5 " ANN },
	{ "<?xml version=\"1.0\"?>\n<list><a>" ANN "</a></list>\n", "error: this is XML" },
	{ "<senders>\n<sender value=\"" ANN "\"/>\n", "error: this is XML" },
	{ "<?xml version=\"1.0\"?>\n<!DOCTYPE html>\n<html></html>\n", "error: web page" },
	{ "\xe8\xe2\xe0\xed@spam.example\n", "иван@spam.example", { .encoding = "cp1251" } },
	{ "\ufeffиван@spam.example\n", "иван@spam.example", { .encoding = "cp1251" } },
	{ "ren\xe9@spam.example\n", "error: another encoding", { .encoding = "utf-8" } },
	{ "", "error: no encoding 'x'", { .encoding = "x" } },
};

/* The ending of a feed that is far longer than its sample. */
static void check_ending(const char *start, const char *filling, const char *end, const char *expected)
{
	AUTO(buf_free) struct buf feed = { 0 };
	AUTO(buf_free) struct buf words = { 0 };
	struct error err;

	buf_append_string(&feed, start);
	while (feed.len < 700 * KIB)
		buf_append_string(&feed, filling);
	buf_append_string(&feed, end);
	if (transcribe(buf_slice(&feed), &(struct feed_options){ 0 }, &words, &err) < 0)
		assert_non_null(strstr(err.text, expected));
	else
		assert_string_equal(buf_string(&words) + words.len - strlen(expected), expected);
}

static void test_a_late_sign_counts(void **state)
{
	check_ending("email,blocked\n", ANN ",1\n", US ",0\n", "\"0\" in 1 row");
	check_ending("", "{\"email\": \"" ANN "\"}\n", "{\"email\": \"" US "\", \"status\": \"subscribed\"}",
		     "--where");
	check_ending("", "{\"email\": \"" ANN "\"}\n", "{\"email\": \"" US "\", \"n\": 01}\n", "broken");
	check_ending("", "{\"email\": \"" ANN "\"}\n", "{\"email\": \"" US "\", \"n\": \"\t\"}\n", "broken");
	check_ending("email,x\n", ANN ",Your parcel\n", BOB ",whitelist\n", " " BOB);
	check_ending("email,x\n" US ",allow\n", ANN ",deny\n", BOB ",Your parcel\n", "\"Your parcel\" in 1 row");
	check_ending("", ANN "\n", "[whitelist]\n" US "\n[other]\n" BOB "\n", ANN " !" US " " BOB);
	check_ending("", ANN "\n", "whitelist\n" US "\n" US "\n" US "\n" US "\n" US "\n", "write it as [whitelist]");
	check_ending("", ANN "\n", "!" US "\n", " !" US);
	check_ending("allow:\n", "- " US "\n", "deny:\n- " BOB "\n", " !" US " " BOB);
	check_ending("{\"emails\": [", "\"" ANN "\",", "\"" BOB "\"], \"type\": \"allow\"}", "only after");
}

static void append_record(struct buf *line, uint64_t *seed)
{
	static const char *const keys[] = { "email", "email", "EMAIL", " email", "x", "score", "action", "allow", "" };
	static const char *const values[] = { ("\"" ANN "\""),
					      ("\" " BOB "; " US "\""),
					      "\"\"",
					      "\"OK\"",
					      "\"REJECT\"",
					      "\"a\\u0040b.example\"",
					      "null",
					      "true",
					      "false",
					      "0",
					      "-2.5",
					      "1e3",
					      "[1]" };

	buf_printf(line, "{\"%s\": \"" BOB "\"", random_below(seed, 8) ? "email" : "x");
	for (uint64_t more = random_below(seed, 3); more; more--) {
		buf_printf(line, ",%*s\"%s\":", (int)random_below(seed, 3), "",
			   keys[random_below(seed, COUNT_OF(keys))]);
		buf_append_string(line, values[random_below(seed, COUNT_OF(values))]);
	}
	buf_append_char(line, '}');
	if (!random_below(seed, 8))
		line->data[random_below(seed, line->len)] = "\" ,:{}0-.\\\t\n"[random_below(seed, 12)];
}

/* A space before a line keeps it off the fast path. */
static void test_flat_lines_are_read_as_any_json(void **state)
{
	static char *const where[] = { "email=" BOB };
	uint64_t seed = 31;
	size_t loaded = 0;

	for (size_t round = 0; round < 1500; round++) {
		AUTO(buf_free) struct buf flat = { 0 }, spaced = { 0 }, fast = { 0 }, plain = { 0 };
		struct feed_options options = { "json", "email", .where = where, .where_count = round % 3 == 0 };
		struct error err;

		for (int number = 0; number < 5; number++) {
			AUTO(buf_free) struct buf line = { 0 };
			const char *before = round % 7 || number % 2 ? "" : number == 2 ? "/*\n" : number ? "*/\n" : "";

			append_record(&line, &seed);
			buf_printf(&flat, "%s%s\n", before, buf_string(&line));
			buf_printf(&spaced, "%s %s\n", before, buf_string(&line));
		}
		if (transcribe(buf_slice(&flat), &options, &fast, &err) < 0)
			buf_append_string(&fast, err.text);
		if (transcribe(buf_slice(&spaced), &options, &plain, &err) < 0)
			buf_append_string(&plain, err.text);
		else
			loaded++;
		assert_string_equal(buf_string(&fast), buf_string(&plain));
	}
	assert_true(loaded > 300);
}

static void test_a_heading_is_found_at_any_offset(void **state)
{
	static const char *const headings[] = { "[allow]", "allow:", "  allow:", "Safe senders", "allow=" };

	for (size_t i = 0; i < COUNT_OF(headings); i++) {
		for (int width = 1; width < 200; width++) {
			AUTO(buf_free) struct buf lines = { 0 };

			buf_printf(&lines, "%0*d@spam.example\n%0*d\n", width, 0, 200 - width % 7, 0);
			assert_false(sections_may_turn(buf_slice(&lines), false));
			buf_printf(&lines, "%s\n%0*d\n", headings[i], width, 0);
			assert_true(sections_may_turn(buf_slice(&lines), false));
		}
	}
}

FORMAT_TEST(flags)
FORMAT_TEST(statuses)
FORMAT_TEST(free_text)
FORMAT_TEST(conditions)
FORMAT_TEST(halves)
FORMAT_TEST(records)
FORMAT_TEST(sections)
FORMAT_TEST(rules)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_flags),
		cmocka_unit_test(test_statuses),
		cmocka_unit_test(test_free_text),
		cmocka_unit_test(test_conditions),
		cmocka_unit_test(test_halves),
		cmocka_unit_test(test_records),
		cmocka_unit_test(test_sections),
		cmocka_unit_test(test_rules),
		cmocka_unit_test(test_a_late_sign_counts),
		cmocka_unit_test(test_flat_lines_are_read_as_any_json),
		cmocka_unit_test(test_a_heading_is_found_at_any_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
