#include "tests/tools/loader/transcript.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "blocklist/mail/entry.h"

static int open_bytes(struct slice bytes, const struct feed_options *options, struct input **input_r, struct error *err)
{
	int fd = memfd_create("feed", MFD_CLOEXEC);

	if (fd < 0)
		return error_sys(err, errno, "memfd_create");
	if (pwrite(fd, bytes.data, bytes.len, 0) != (ssize_t)bytes.len) {
		close(fd);
		return error_set(err, "cannot fill a file in memory");
	}
	return feed_input_open(fd, "feed", options, input_r, err);
}

int input_from_bytes(struct slice bytes, struct input **input_r, struct error *err)
{
	return open_bytes(bytes, &(struct feed_options){ 0 }, input_r, err);
}

static int write_down(void *words, const struct feed_item *item, struct error *err)
{
	const char *space = buf_slice(words).len ? " " : "", *state = item->state == KEY_EXCEPTED ? "!" : "";
	enum digest_kind kind;
	struct entry entry;
	struct key128 key;

	if (item->uncounted && entry_parse(item->text, &entry))
		return 0;
	if (item->uncounted)
		buf_printf(words, "%s(%s%s)", space, state, entry.text);
	else if (!item->skipped && digest_parse(item->text, &kind, &key))
		buf_printf(words, "%s%s#%s", space, state, item->is_key ? "key" : digest_name(kind));
	else if (item->skipped || entry_parse(item->text, &entry))
		buf_printf(words, "%s?%" PRIu64, space, item->line);
	else
		buf_printf(words, "%s%s%s", space, state, entry.text);
	return buf_check(words, err);
}

int transcribe(struct slice bytes, const struct feed_options *options, struct buf *words, struct error *err)
{
	struct feed_reader *reader = NULL;
	struct feed_chunk chunk = { 0 };
	struct input *input;

	if (open_bytes(bytes, options, &input, err) < 0)
		return -1;
	int status = feed_reader_open(input, "feed", options, &reader, err);

	while (status == 0 && (status = feed_reader_next(reader, &chunk, err)) > 0)
		status = feed_chunk_each(&chunk, write_down, words, err);
	feed_chunk_free(&chunk);
	feed_reader_close(&reader);
	input_close(&input);
	return status;
}
