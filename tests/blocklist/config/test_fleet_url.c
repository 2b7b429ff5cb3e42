#include "blocklist/config/fleet_url.h"
#include "tests/support/unit.h"

static void test_urls(void **state)
{
	static const struct {
		const char *text, *host, *user, *password;
		unsigned port, database;
	} cases[] = {
		{ "redis://db.example", "db.example", "", "", 6379, 0 },
		{ "redis://:s%40c:ret@127.0.0.1:7000/3", "127.0.0.1", "", "s@c:ret", 7000, 3 },
		{ "valkey://mx:a+b@[::1]:7000/", "::1", "mx", "a+b", 7000, 0 },
		{ "redis://mx@db.example", "db.example", "mx", "", 6379, 0 },
		{ "unix:/run/redis.sock", "/run/redis.sock", "", "", 0, 0 },
	};
	struct fleet_url url;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_ok(fleet_url_parse(cases[i].text, &url, &err));
		assert_string_equal(url.server.name, cases[i].host);
		assert_string_equal(url.user, cases[i].user);
		assert_string_equal(url.password, cases[i].password);
		assert_int_equal(url.server.port, cases[i].port);
		assert_int_equal(url.database, cases[i].database);
	}
}

static void test_an_error_keeps_the_password_to_itself(void **state)
{
	static const char *const bad[] = {
		"http://:s3cret@db.example",          "redis://:s3cret@",
		"redis://:s3cret@db.example/x",       "redis://:s3cret@db.example:99999",
		"redis://:a/s3cret@db.example",       "redis://:s3cret%00@db.example",
		"redis://db.example?password=s3cret", "s3cret",
	};
	struct fleet_url url;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		assert_fails_with(fleet_url_parse(bad[i], &url, &err), "redis://");
		assert_null(strstr(err.text, "s3cret"));
	}
}

static void test_tls(void **state)
{
	struct fleet_url url;
	struct error err;

#ifdef HAVE_HIREDIS_TLS
	assert_ok(fleet_url_parse("rediss://db.example", &url, &err));
	assert_true(url.tls);
#else
	assert_fails_with(fleet_url_parse("rediss://db.example", &url, &err), "stunnel");
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_urls),
		cmocka_unit_test(test_an_error_keeps_the_password_to_itself),
		cmocka_unit_test(test_tls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
