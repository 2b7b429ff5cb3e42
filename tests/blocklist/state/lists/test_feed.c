#include "tests/support/unit.h"

#include "blocklist/state/lists/feed.h"

/* As the first release writes it. It must stay readable. */
static const char first_format[] =
	"{\"format\": \"bloomgate-feed\", \"version\": 1, \"allows\": true, "
	"\"current\": {\"id\": 7, \"backend\": \"md5\", \"digest\": \"sha256\", \"rate\": 0.001, \"kinds\": 63, "
	"\"entries\": 5000000000, \"loaded_at\": 1700000000000000, \"checksum\": \"00ff\", \"content\": \"ab\"}, "
	"\"rolled_back\": \"cd\", \"history\": [{\"step\": \"load\"}], \"update\": {\"etag\": \"x\"}, "
	"\"previous\": {\"id\": 5, \"backend\": \"exact\", \"digest\": \"md5\", \"rate\": 0.5, \"kinds\": 1, "
	"\"entries\": 0, \"loaded_at\": 1, \"checksum\": \"\", \"content\": \"\"}}\n";

/* Whether `now` has all that `then` has. It may have gained keys, which the first release passes over. */
static bool keeps(json_t *now, json_t *then) // NOLINT(misc-no-recursion)
{
	const char *key;
	json_t *value;

	if (!json_is_object(then))
		return json_equal(now, then);
	json_object_foreach(then, key, value) {
		if (!keeps(json_object_get(now, key), value))
			return false;
	}
	return true;
}

static void a_note_is_read_and_written_alike(void **state)
{
	struct buf encoded = { 0 };
	struct feed_note note;
	struct error err;

	assert_ok(feed_note_decode(slice_of(first_format), &note, &err));
	assert_true(note.allows);
	assert_int_equal(note.current.entries, 5000000000);
	assert_int_equal(note.current.digest, DIGEST_SHA256);
	assert_int_equal(note.previous[0].backend, BACKEND_EXACT);
	assert_string_equal(note.rolled_back, "cd");
	feed_note_encode(&encoded, &note);

	AUTO(json_decrefp) json_t *now = json_loadb(encoded.data, encoded.len, 0, NULL);
	AUTO(json_decrefp) json_t *then = json_loads(first_format, 0, NULL);

	assert_true(then && keeps(now, then));
	feed_note_free(&note);
	buf_free(&encoded);
}

static void a_changed_note_is_refused_unless_it_only_gained_a_key(void **state)
{
	static const struct {
		const char *from, *to;
		int code;
	} changes[] = {
		{ "\"allows\"", "\"new\": 1, \"allows\"", 0 },
		{ "\"version\": 1", "\"version\": 2", EPROTONOSUPPORT },
		{ "bloomgate-feed", "other", EBADMSG },
		{ "\"sha256\"", "\"crc\"", EBADMSG },
		{ "0.001", "0", EBADMSG },
		{ "5000000000", "-1", EBADMSG },
		{ "00ff", "000000000000000000000000000000000", EBADMSG },
		{ "[{\"step\": \"load\"}]", "3", EBADMSG },
		{ "}}\n", "}", EBADMSG },
	};

	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		const char *at = strstr(first_format, changes[i].from);
		struct error err = { 0 };
		struct buf text = { 0 };
		struct feed_note note;

		require(at);
		buf_append(&text, first_format, at - first_format);
		buf_printf(&text, "%s%s", changes[i].to, at + strlen(changes[i].from));
		assert_int_equal(feed_note_decode(buf_slice(&text), &note, &err), changes[i].code ? -1 : 0);
		assert_int_equal(err.code, changes[i].code);
		feed_note_free(&note);
		buf_free(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_note_is_read_and_written_alike),
		cmocka_unit_test(a_changed_note_is_refused_unless_it_only_gained_a_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
