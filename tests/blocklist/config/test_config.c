#include <arpa/inet.h>
#include <stdio.h>

#include "base/units.h"
#include "blocklist/config/settings.h"
#include "tests/support/unit.h"

#define LONGEST_NAME "a123456789b123456789c123456789d123456789"

static struct config *parse(const char *text)
{
	struct config *config;
	struct error err;

	assert_ok(config_parse("test.conf", slice_of(text), &config, &err));
	return config;
}

static void test_defaults(void **state)
{
	struct config *config;
	struct error err;

	assert_ok(config_read(NULL, &config, &err));
	assert_string_equal(endpoint_for_postfix(&config->listen).text, "inet:127.0.0.1:8895");
	assert_int_equal(config->socket_mode, 0660);
	require(config->exempt_authenticated && !config->shadow && !config->accept_on_error && !config->user);
	require(config->exempt_recipients.count == 2 && config->metrics.kind == ENDPOINT_OFF);
	require(config->audit_keep == 30 * DAY && config->audit_max_size == 2 * GIB);
	require(config->families[FAMILY_AUDIT_ADDRESS].time_to_live == 30 * DAY);
	require(config->families[FAMILY_LISTINGS].versions == 32 && !config->families[FAMILY_LISTINGS].time_to_live);
	require(config_list(config, "spam").action == ACTION_REJECT &&
		config_list(config, "allow").action == ACTION_ALLOW);
	config_release(&config);
	assert_fails_with(config_read("/nonexistent/bloomgate.conf", &config, &err), "/nonexistent/bloomgate.conf");
	assert_fails_with(config_read("/dev/zero", &config, &err), "over 1 MiB");
}

static void test_a_file_as_people_save_it(void **state)
{
	struct config *config =
		parse("\xef\xbb\xbf# ours\r\n[milter] ; the daemon\r\n"
		      "  shadow = Yes # for now\r\n"
		      "  protect = Example.org,\r\n\tbücher.example ; a shop\r\n\r\n  # more\r\n  third.example\r\n"
		      "protect: fourth.example\r\n"
		      "exempt-recipients =\r\n"
		      "[list " LONGEST_NAME "]\r\ncheck = headers envelope\r\n"
		      "message = Blocked ; see #4\r\n  or call us\r\n"
		      "source =\r\n  https://lists.example/a;b?c=d#e\r\n"
		      "[list allow]\r\n"
		      "[family feeds]\r\ncache = 1G\r\n"
		      "[milter]\r\nsocket-mode = 600");
	const struct list_config *list = config_find_list(config, LONGEST_NAME);

	require(config->shadow && config->socket_mode == 0600 && !config->exempt_recipients.count);
	require(config->protect.count == 4 && config->feed_cache_bytes == GIB && list);
	assert_string_equal(config->protect.items[1], "xn--bcher-kva.example");
	assert_string_equal(list->message, "Blocked ; see #4 or call us");
	assert_string_equal(list->source, "https://lists.example/a;b?c=d#e");
	assert_int_equal(list->roles, ROLE_ENVELOPE | ROLE_HEADERS);
	assert_int_equal(config_list(config, "allow").action, ACTION_ALLOW);
	config_release(&config);
}

static void test_long_lines_are_whole(void **state)
{
	struct buf text = { 0 };
	struct config *config;
	struct error err;

	buf_printf(&text, "#%0300d\n[list a]\nsource = https://lists.example/%03000d\n[milter]\ntrusted-networks =", 0,
		   7);
	for (int i = 0; i < 250; i++)
		buf_printf(&text, " 10.0.%d.0/24", i);
	buf_printf(&text, "\n[dns]\nresolver = 192.0.2.53 localhost:5353, [::1]:54 2001:db8::53");
	config = parse(buf_string(&text));
	assert_string_equal(config->resolvers.data, "192.0.2.53:53,127.0.0.1:5353,[::1]:54,[2001:db8::53]:53");
	assert_int_equal(strlen(config->lists[0].source), strlen("https://lists.example/") + 3000);
	assert_int_equal(config->trusted_networks.count, 250);
	config_release(&config);
	buf_printf(&text, "\n[list a]\nmessage = %0401d", 0);
	assert_fails_with(config_parse("f", buf_slice(&text), &config, &err), "f:9: message");
	buf_free(&text);
}

static const struct {
	const char *text, *place, *words;
} mistakes[] = {
	{ "[milter]\n\nlisen = unix:/a", ":3:", "did you mean listen?" },
	{ "[milter]\naction = tag", ":2:", "[list NAME]" },
	{ "shadow = yes", ":1:", "[milter]" },
	{ "# a\n[mliter]", ":2:", "did you mean milter?" },
	{ "[milter\nshadow = no", ":1:", "[SECTION]" },
	{ "[milter]\nshadow", ":2:", "KEY = VALUE" },
	{ "[milter] shadow = yes", ":1:", "alone" },
	{ "[milter]\nshadow = yes\n  please", ":3:", "KEY = VALUE" },
	{ "[list]", ":1:", "[list NAME]" },
	{ "[list Spam]", ":1:", "a-z" },
	{ "[list " LONGEST_NAME "x]", ":1:", "40" },
	{ "[zone " LONGEST_NAME LONGEST_NAME ".example]", ":1:", "not a domain" },
	{ "[zone 192.0.2.1]", ":1:", "not a domain" },
	{ "\n[zone " LONGEST_NAME "." LONGEST_NAME ".example]", ":2:", "list = NAME" },
	{ "[zone a.example]\nlist = a\n[zone A.Example.]\nlist = b a", ":4:", "twice" },
	{ "[zone a.example]\nlist = Spam", ":2:", "a-z" },
	{ "[zone a.example]\nlist = a\nname-servers = ns.a.example", ":3:", "outside" },
	{ "[zone a.example]\nlist = a\nname-servers = 192.0.2.1", ":3:", "not a domain" },
	{ "[dns]\nlisten = unix:/a", ":2:", "port" },
	{ "[family listing]", ":1:", "did you mean listings?" },
	{ "\xff\xfe[\x01", ":1:", "UTF-8" },
	{ "[milter]\nshadow = perhaps", ":2:", "perhaps" },
	{ "[milter]\nlisten =", ":2:", "empty" },
	{ "[milter]\nlisten = inet:8895", ":2:", "host" },
	{ "[milter]\nlisten = inet:a:65536", ":2:", "port" },
	{ "[milter]\nsocket-mode = 0999", ":2:", "octal" },
	{ "[milter]\ntrusted-networks = 10.0.0.0/33", ":2:", "10.0.0.0/33" },
	{ "[milter]\ntrusted-networks = 10.1.2.3/8", ":2:", "past its prefix" },
	{ "[milter]\nexempt-recipients = postmaster", ":2:", "postmaster@" },
	{ "[milter]\nprotect = ann@example.org", ":2:", "not a domain" },
	{ "[control]\nsocket = inet:127.0.0.1:1", ":2:", "path" },
	{ "[dns]\nresolver = dns.example:53", ":2:", "IP address" },
	{ "[dns]\nresolver = 127.0.0.1:0", ":2:", "127.0.0.1:0" },
	{ "[audit]\nkeep = 30", ":2:", "30d" },
	{ "[audit]\nmax-size = 2", ":2:", "unit" },
	{ "[list a]\naction = accept", ":2:", "reject" },
	{ "[list a]\naction = allow\ncheck = recipient", "test.conf:", "allow" },
	{ "[list a]\ncheck = envelope recipient", ":2:", "two lists" },
	{ "[list a]\naction = allow\ncheck = headers", ":3:", "envelope" },
	{ "[list allow]\naction = reject", ":2:", "always allows" },
	{ "[list a]\nmessage = Zurück", ":2:", "garble" },
	{ "[list a]\nformat = xls", ":2:", "csv" },
	{ "[family listings]\nttl = 1d", ":2:", "lose" },
	{ "[family fleet]\nttl = 1d", ":2:", "lose" },
	{ "[family audit-time]\nttl = 31d", ":2:", "keep" },
	{ "[family feeds]\nversions = 2", ":2:", "block-size" },
	{ "[list a]\nsource = mysql:/etc/postfix/senders.cf", ":2:", "give a path" },
	{ "[list a]\nsource = ftp://me:s3cret@a/b", ":2:", "https" },
	{ "[list a]\nsource https://me:s3cret@a/b", ":2:", "KEY = VALUE" },
	{ "[fleet]\nurl = http://:s3cret@a", ":2:", "redis://" },
	{ "[fleet]\ns3cret@a:6379", ":2:", "KEY = VALUE" },
	{ "[control]\nmetrics = http://me:s3cret@a", ":2:", "unix:PATH" },
};

static void test_mistakes_are_placed_and_keep_secrets(void **state)
{
	for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
		struct config *config;
		struct error err;

		if (config_parse("test.conf", slice_of(mistakes[i].text), &config, &err) == 0)
			fail_msg("taken: %s", mistakes[i].text);
		assert_mentions(err.text, mistakes[i].place);
		assert_mentions(err.text, mistakes[i].words);
		assert_null(strstr(err.text, "s3cret"));
	}
}

static void test_sockets_in_both_spellings(void **state)
{
	static const char *const pairs[][2] = {
		{ "inet:localhost:25", "inet:25@localhost" },
		{ "inet:[::1]:8895", "inet6:8895@::1" },
		{ "unix:/run/a@b:c", "unix:/run/a@b:c" },
	};
	struct endpoint endpoint;
	struct error err;

	for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
		assert_ok(endpoint_parse(pairs[i / 2][i % 2], &endpoint, &err));
		assert_string_equal(endpoint_for_postfix(&endpoint).text, pairs[i / 2][0]);
		assert_string_equal(endpoint_for_sendmail(&endpoint).text, pairs[i / 2][1]);
	}
}

static void test_trusted_networks(void **state)
{
	static const struct {
		const char *client;
		bool trusted;
	} clients[] = {
		{ "198.51.100.127", true }, { "198.51.100.128", false }, { "::ffff:198.51.100.1", true },
		{ "192.0.2.1", true },      { "192.0.2.2", false },      { "2001:db8::9", true },
		{ "8000::1", false },
	};
	struct config *config = parse("[milter]\ntrusted-networks = 198.51.100.0/25, 192.0.2.1\n  [::]/1\n");

	for (size_t i = 0; i < COUNT_OF(clients); i++)
		assert_int_equal(networks_contain(&config->trusted_networks, slice_of(clients[i].client)),
				 clients[i].trusted);
	assert_false(networks_contain(&config->trusted_networks, slice_of("")));
	config_release(&config);
}

static void append_default(struct buf *page, const char *initial)
{
	buf_printf(page, initial && *initial ? " `%s` |" : "%s |", initial ? initial : "");
}

/* On failure it prints the part as it should stand. */
static void test_the_manual_follows_the_table(void **state)
{
	struct buf page = { 0 }, part = { 0 };
	struct error err;

	assert_ok(env_read_file(env_system(), "docs/configuration.md", &page, &err));
	for (const struct section *section = config_sections; section < config_sections + SECTIONS; section++) {
		buf_printf(&part, "## `[%s%s]`\n\n%s\n\n| key | default | meaning |\n|---|---|---|\n", section->name,
			   section->named ? " NAME" : "", section->help);
		for (const struct setting *setting = section->settings; setting < section->settings + section->count;
		     setting++) {
			buf_printf(&part, "| `%s` |", setting->key);
			append_default(&part, setting->initial);
			buf_printf(&part, " %s |\n", setting->help);
		}
		buf_append_char(&part, '\n');
	}
	buf_append_string(&part,
			  "| family | block-size | cache | memstore | versions | holds |\n|---|---|---|---|---|---|\n");
	for (size_t i = 0; i < COUNT_OF(config_families); i++) {
		buf_printf(&part, "| `%s` |", config_families[i].name);
		for (size_t j = 0; j < FAMILY_TTL; j++)
			append_default(&part, config_families[i].initial[j]);
		buf_printf(&part, " %s |\n", config_families[i].help);
	}
	if (!strstr(buf_string(&page), buf_string(&part))) {
		fputs(buf_string(&part), stderr);
		fail_msg("docs/configuration.md should hold the text above");
	}
	buf_free(&page);
	buf_free(&part);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_defaults),
		cmocka_unit_test(test_a_file_as_people_save_it),
		cmocka_unit_test(test_long_lines_are_whole),
		cmocka_unit_test(test_mistakes_are_placed_and_keep_secrets),
		cmocka_unit_test(test_sockets_in_both_spellings),
		cmocka_unit_test(test_trusted_networks),
		cmocka_unit_test(test_the_manual_follows_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
