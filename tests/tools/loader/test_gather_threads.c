#include "tests/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "tools/loader/gather.h"

#define THREADS 4
#define SHA1_LINE "f65f8e182b0ecc8a1ec02aff22b2c26fabdb954b\n"
#define MD5_LINE "93942e96f5acd83e2e047ad8fe03114d\n"

/* What reached the sink since the last restart. */
struct received {
	_Atomic uint64_t count, sum;
};

static int add(void *context, unsigned thread, const struct key128 *keys, const struct slice *texts, size_t count,
	       enum key_state state, struct error *err)
{
	struct received *received = context;

	received->count += count;
	for (size_t i = 0; i < count; i++)
		received->sum += keys[i].low;
	return 0;
}

static int restart(void *context, struct error *err)
{
	struct received *received = context;

	received->count = received->sum = 0;
	return 0;
}

struct writer {
	int fd;
	struct slice text;
};

static void *write_all(void *argument)
{
	struct writer *writer = argument;
	ssize_t written;

	while (writer->text.len && (written = write(writer->fd, writer->text.data, writer->text.len)) > 0)
		writer->text = slice_skip(writer->text, written);
	close(writer->fd);
	return NULL;
}

static int gather_text(struct slice text, bool piped, const struct gather_options *options, struct received *received,
		       struct gather_result *result_r, struct error *err)
{
	const struct gather_sink sink = { received, add, restart };
	pthread_t thread;
	int fds[2];

	if (piped) {
		require(pipe(fds) == 0);
	} else {
		fds[0] = memfd_create("feed", 0);
		require(fds[0] >= 0 && pwrite(fds[0], text.data, text.len, 0) == (ssize_t)text.len);
	}
	struct writer writer = { piped ? fds[1] : -1, text };
	require(!piped || thread_start(&thread, "writer", write_all, &writer, err) == 0);
	int result = gather(&(struct load_input){ fds[0], "feed" }, 1, options, &sink, result_r, err);
	close(fds[0]);
	if (piped)
		pthread_join(thread, NULL);
	return result;
}

static void append_addresses(struct buf *text, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		buf_printf(text, "User%u@host%u.example\n", i, i % 97);
}

struct expected {
	uint64_t count, skipped, sum;
};

static int expect_item(void *context, const struct feed_item *item, struct error *err)
{
	struct expected *expected = context;
	struct entry entry;
	struct key128 key;

	if (item->skipped || entry_parse(item->text, &entry)) {
		expected->skipped++;
		return 0;
	}
	struct slice text = entry_slice(&entry);
	require(digest_many(DIGEST_MD5, &text, 1, &key, err) == 0);
	expected->count++;
	expected->sum += key.low;
	return 0;
}

static void the_fast_path_agrees_with_the_plain_one(void **state)
{
	static const char *const starts[] = {
		"", "", "", "#", "//", ";", " ", "<", "*", "mailto:", "a.", "!", "'", "-"
	};
	static const char *const locals[] = { "ann", "B.o.B", "c+d", "e#f", "", "g//h", "\"i\"" };
	static const char *const ends[] = { "@spam.example",  "@GMail.com", "@x.example.",
					    "@a.example # b", "@",          ".example" };
	const struct gather_options options = { .feed.format = "plain", .threads = THREADS };
	struct expected expected = { 0 };
	struct received received = { 0 };
	struct gather_result result;
	struct buf text = { 0 };
	struct error err = { 0 };
	uint64_t seed = 1;

	for (unsigned line = 1; line <= 40000; line++) {
		size_t start = text.len;

		buf_append_string(&text, starts[random_below(&seed, COUNT_OF(starts))]);
		buf_append_string(&text, locals[random_below(&seed, COUNT_OF(locals))]);
		buf_append_string(&text, ends[random_below(&seed, COUNT_OF(ends))]);
		assert_ok(feed_plain_line(&(struct feed_chunk){ 0 }, slice_skip(buf_slice(&text), start), line,
					  expect_item, &expected, &err));
		buf_append_char(&text, '\n');
	}
	assert_ok(gather_text(buf_slice(&text), false, &options, &received, &result, &err));
	assert_int_equal(received.count, expected.count);
	assert_int_equal(received.sum, expected.sum);
	assert_int_equal(result.used, expected.count);
	assert_int_equal(result.skips.total, expected.skipped);
	buf_free(&text);
}

static void a_late_digest_decides_for_all_entries(void **state)
{
	static const struct {
		bool piped;
		uint64_t replay_memory;
		const char *end, *error;
	} cases[] = {
		{ false, 0, "", NULL },
		{ true, 64 * MIB, "", NULL },
		{ true, 600 * KIB, "", "feed:50001: the first sha1 digest" },
		{ false, 0, MD5_LINE, "feed:50002: mixed kinds of digest: this is md5, but feed:50001 is sha1" },
	};
	struct gather_options options = { .threads = THREADS, .digest = DIGEST_SHA1 };
	struct received wanted = { 0 };
	struct gather_result result;
	struct buf text = { 0 };
	struct error err;

	append_addresses(&text, 50000);
	buf_append_string(&text, SHA1_LINE);
	assert_ok(gather_text(buf_slice(&text), false, &options, &wanted, &result, &err));
	uint64_t sum = result.checksum, len = text.len;

	options.digest = DIGEST_MD5;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct received received = { 0 };

		text.len = len;
		buf_append_string(&text, cases[i].end);
		options.replay_memory = cases[i].replay_memory;
		int status = gather_text(buf_slice(&text), cases[i].piped, &options, &received, &result, &err);
		if (cases[i].error) {
			assert_fails_with(status, cases[i].error);
			continue;
		}
		assert_ok(status);
		assert_int_equal(result.digest, DIGEST_SHA1);
		assert_int_equal(result.checksum, sum);
		assert_int_equal(received.count, 50001);
		assert_int_equal(received.sum, wanted.sum);
	}
	buf_free(&text);
}

static void the_first_skips_come_in_order_from_all_threads(void **state)
{
	struct gather_options options = { .threads = THREADS };
	struct buf text = { 0 }, lines = { 0 };
	struct received received = { 0 };
	struct gather_result result;
	struct wide_guard *guard;
	struct error err;

	for (int i = 0; i < 15; i++) {
		append_addresses(&text, 4999);
		buf_append_string(&text, "a@b@\033c\n");
	}
	buf_append_string(&text, "gmail.com\n");
	assert_ok(wide_guard_create(NULL, 0, &guard, &err));
	options.guard = guard;
	assert_ok(gather_text(buf_slice(&text), false, &options, &received, &result, &err));
	assert_int_equal(result.skips.total, 16);
	assert_int_equal(result.skips.shown_count, SKIPS_SHOWN + 1);
	for (size_t i = 0; i < SKIPS_SHOWN; i++)
		assert_int_equal(result.skips.shown[i].line, 5000 * (i + 1));
	skips_describe(&result.skips, &lines);
	assert_mentions(buf_string(&lines), "feed:5000: skipped \"a@b@\\x1bc\"");
	assert_mentions(buf_string(&lines), "feed:75001: skipped \"gmail.com\": it would block");
	assert_mentions(buf_string(&lines), "      15  ");
	wide_guard_destroy(&guard);
	buf_free(&lines);
	buf_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_fast_path_agrees_with_the_plain_one),
		cmocka_unit_test(a_late_digest_decides_for_all_entries),
		cmocka_unit_test(the_first_skips_come_in_order_from_all_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
