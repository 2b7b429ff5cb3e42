#include "base/coding.h"
#include "base/units.h"
#include "tests/fuzz/fuzz.h"
#include "tools/replay/log_reader.h"

static int add_up(void *context, struct slice time, const struct envelope *mail, struct error *err)
{
	const struct slice parts[] = { mail->queue_id, mail->client, mail->client_name,
				       mail->login,    mail->sender, mail->recipient };
	uint64_t *sum = context;

	if (!mail->recipient.len || !mail->queue_id.len)
		abort();
	*sum += mail_log_moment(time, 20000 * DAY);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		*sum = checksum(parts[i].data, parts[i].len, *sum);
	return 0;
}

static uint64_t read_in_steps(struct slice log, size_t step)
{
	AUTO(log_reader_destroy) struct log_reader *reader = NULL;
	struct error err;
	uint64_t sum = 0;

	if (log_reader_create(add_up, &sum, &reader, &err) < 0)
		abort();
	for (size_t at = 0; at < log.len; at += step)
		if (log_reader_read(reader, slice_make(log.data + at, log.len - at < step ? log.len - at : step),
				    &err) < 0)
			abort();
	if (log_reader_end_file(reader, &err) < 0)
		abort();
	return checksum(log_reader_counts(reader), sizeof(struct log_counts), sum);
}

/* No line is fatal, and where the bytes are cut makes no difference. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (read_in_steps(slice_make(data, size), size + 1) != read_in_steps(slice_make(data, size), 7))
		abort();
	return 0;
}
