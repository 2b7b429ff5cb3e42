#include "tools/replay/log_reader.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/coding.h"
#include "base/words.h"
#include "tools/replay/journal.h"

#define BUCKETS (1 << 15)
#define LINE_MAX_BYTES 16384

/* A message that is under way, or a process of Sendmail's that has authenticated its client. */
struct traced {
	LIST_ENTRY(traced) in_bucket;
	TAILQ_ENTRY(traced) in_age;
	struct age_list *age;
	uint64_t key;
	struct slice time;
	struct envelope mail; /* its text follows the struct, but for the sender's */
	bool is_copy; /* a content filter has handed it back, and the message that went there stands for it */
	char *sender; /* NULL until the message is accepted */
	uint64_t *seen; /* a hash table of its recipients' checksums */
	size_t seen_count, seen_capacity;
};

struct age_list {
	TAILQ_HEAD(traced_queue, traced) oldest_first;
	size_t count, limit;
};

struct log_reader {
	logged_mail_visitor *visit;
	void *context;
	struct log_counts counts;
	struct age_list waiting, delivered;
	struct buf converted; /* the journal's entry in hand */
	struct buf partial; /* the start of a line; past LINE_MAX_BYTES no more of it is kept */
	LIST_HEAD(bucket, traced) buckets[BUCKETS];
};

int log_reader_create(logged_mail_visitor *visit, void *context, struct log_reader **reader_r, struct error *err)
{
	struct log_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return error_no_memory(err);
	reader->visit = visit;
	reader->context = context;
	reader->waiting.limit = LOG_READER_WAITING_MAX;
	reader->delivered.limit = LOG_READER_DELIVERED_MAX;
	TAILQ_INIT(&reader->waiting.oldest_first);
	TAILQ_INIT(&reader->delivered.oldest_first);
	*reader_r = reader;
	return 0;
}

static void leave_age(struct traced *traced)
{
	TAILQ_REMOVE(&traced->age->oldest_first, traced, in_age);
	traced->age->count--;
}

static void free_traced(struct traced *traced)
{
	free(traced->sender);
	free(traced->seen);
	free(traced);
}

static void forget(struct traced *traced)
{
	if (!traced)
		return;
	LIST_REMOVE(traced, in_bucket);
	leave_age(traced);
	free_traced(traced);
}

static void join_age(struct age_list *age, struct traced *traced)
{
	if (age->count == age->limit)
		forget(TAILQ_FIRST(&age->oldest_first));
	TAILQ_INSERT_TAIL(&age->oldest_first, traced, in_age);
	traced->age = age;
	age->count++;
}

static void free_age(struct age_list *age)
{
	for (struct traced *traced = TAILQ_FIRST(&age->oldest_first), *next; traced; traced = next) {
		next = TAILQ_NEXT(traced, in_age);
		free_traced(traced);
	}
}

void log_reader_destroy(struct log_reader **reader)
{
	if (!*reader)
		return;
	free_age(&(*reader)->waiting);
	free_age(&(*reader)->delivered);
	buf_free(&(*reader)->partial);
	buf_free(&(*reader)->converted);
	free(*reader);
	*reader = NULL;
}

const struct log_counts *log_reader_counts(const struct log_reader *reader)
{
	return &reader->counts;
}

/* A central log has the same queue ids from several hosts. */
static uint64_t key_of(const struct mail_log_line *line, struct slice name)
{
	return checksum(name.data, name.len, checksum(line->host.data, line->host.len, 0));
}

static struct traced *find(const struct log_reader *reader, uint64_t key)
{
	struct traced *traced = LIST_FIRST(&reader->buckets[key % BUCKETS]);

	while (traced && traced->key != key)
		traced = LIST_NEXT(traced, in_bucket);
	return traced;
}

static struct slice keep(char **space, struct slice text)
{
	struct slice kept = slice_make(*space, text.len);

	if (text.len)
		*space = mempcpy(*space, text.data, text.len);
	return kept;
}

/* Queue ids are used again, so this replaces what had the key. NULL if memory runs out. */
static struct traced *begin(struct log_reader *reader, struct age_list *age, uint64_t key,
			    const struct mail_log_line *line)
{
	struct traced *traced = malloc(sizeof(*traced) + line->time.len + line->mail.queue_id.len +
				       line->mail.client.len + line->mail.client_name.len + line->mail.login.len);

	if (!traced)
		return NULL;

	char *space = (char *)(traced + 1);

	*traced = (struct traced){ .key = key, .mail = { .local = line->mail.local } };
	traced->time = keep(&space, line->time);
	traced->mail.queue_id = keep(&space, line->mail.queue_id);
	traced->mail.client = keep(&space, line->mail.client);
	traced->mail.client_name = keep(&space, line->mail.client_name);
	traced->mail.login = keep(&space, line->mail.login);
	forget(find(reader, key));
	join_age(age, traced);
	LIST_INSERT_HEAD(&reader->buckets[key % BUCKETS], traced, in_bucket);
	return traced;
}

static int set_sender(struct traced *traced, struct slice sender, struct error *err)
{
	char *space = traced->sender = malloc(sender.len + 1);

	if (!space)
		return error_no_memory(err);
	traced->mail.sender = keep(&space, sender);
	return 0;
}

static int arrive(struct log_reader *reader, uint64_t key, struct mail_log_line *line, struct error *err)
{
	const struct traced *session = find(reader, key_of(line, line->process));

	if (session && slice_equal(session->mail.client, line->mail.client))
		line->mail.login = session->mail.login.len ? session->mail.login : slice_of("?");

	struct traced *traced = begin(reader, &reader->waiting, key, line);

	return traced ? set_sender(traced, line->mail.sender, err) : error_no_memory(err);
}

static uint64_t *place_of(uint64_t *table, size_t capacity, uint64_t sum)
{
	size_t at = (sum >> 1) & (capacity - 1);

	while (table[at] && table[at] != sum)
		at = (at + 1) & (capacity - 1);
	return &table[at];
}

/* Returns 1 if the message has not had that recipient before, 0 if it has, or -1. */
static int note_recipient(struct traced *traced, struct slice address, struct error *err)
{
	uint64_t sum = checksum(address.data, address.len, 0) | 1;

	if (2 * traced->seen_count >= traced->seen_capacity) {
		size_t capacity = traced->seen_capacity ? 2 * traced->seen_capacity : 2;
		uint64_t *table = calloc(capacity, sizeof(*table));

		if (!table)
			return error_no_memory(err);
		for (size_t i = 0; i < traced->seen_capacity; i++)
			if (traced->seen[i])
				*place_of(table, capacity, traced->seen[i]) = traced->seen[i];
		free(traced->seen);
		traced->seen = table;
		traced->seen_capacity = capacity;
	}

	uint64_t *place = place_of(traced->seen, traced->seen_capacity, sum);

	if (*place)
		return 0;
	*place = sum;
	traced->seen_count++;
	return 1;
}

static int deliver(struct log_reader *reader, struct traced *traced, struct slice recipients, struct error *err)
{
	if (!traced || !traced->sender) {
		reader->counts.untraced++;
		return 0;
	}
	leave_age(traced);
	join_age(&reader->delivered, traced);
	while (!traced->is_copy && mail_log_next_recipient(&recipients, &traced->mail.recipient)) {
		int is_new = note_recipient(traced, traced->mail.recipient, err);

		if (is_new < 0 || (is_new && reader->visit(reader->context, traced->time, &traced->mail, err) < 0))
			return -1;
		reader->counts.messages += is_new && traced->seen_count == 1;
		reader->counts.recipients += (uint64_t)is_new;
	}
	return 0;
}

static int connect_client(struct log_reader *reader, uint64_t key, const struct mail_log_line *line, struct error *err)
{
	const struct traced *original = line->original_id.len ? find(reader, key_of(line, line->original_id)) : NULL;
	bool is_copy = original && original->sender;
	struct traced *traced = begin(reader, &reader->waiting, key, line);

	if (!traced)
		return error_no_memory(err);
	traced->is_copy = is_copy;
	return 0;
}

static int read_line(struct log_reader *reader, struct slice text, struct error *err)
{
	buf_clear(&reader->converted);
	if (text.len <= LINE_MAX_BYTES && slice_starts_with(text, slice_of("{")) &&
	    journal_append_line(&reader->converted, text))
		text = buf_slice(&reader->converted);
	if (buf_check(&reader->converted, err) < 0)
		return -1;

	struct mail_log_line line;
	enum mail_log_kind kind = text.len > LINE_MAX_BYTES ? MAIL_LOG_UNREADABLE : mail_log_parse(text, &line);

	reader->counts.lines++;
	reader->counts.unreadable += kind == MAIL_LOG_UNREADABLE;
	if (kind == MAIL_LOG_UNREADABLE || kind == MAIL_LOG_OTHER)
		return 0;
	if (kind == MAIL_LOG_LOGIN)
		return begin(reader, &reader->delivered, key_of(&line, line.process), &line) ? 0 : error_no_memory(err);

	uint64_t key = key_of(&line, line.mail.queue_id);

	if (kind == MAIL_LOG_CLIENT)
		return connect_client(reader, key, &line, err);
	if (kind == MAIL_LOG_ARRIVAL)
		return arrive(reader, key, &line, err);

	struct traced *traced = find(reader, key);

	if (kind == MAIL_LOG_RECIPIENTS)
		return deliver(reader, traced, line.recipients, err);
	if (kind == MAIL_LOG_SENDER)
		return traced && !traced->sender ? set_sender(traced, line.mail.sender, err) : 0;
	forget(traced);
	return 0;
}

int log_reader_end_file(struct log_reader *reader, struct error *err)
{
	if (buf_check(&reader->partial, err) < 0)
		return -1;

	struct slice line = buf_slice(&reader->partial);

	buf_clear(&reader->partial);
	return line.len ? read_line(reader, line, err) : 0;
}

int log_reader_read(struct log_reader *reader, struct slice bytes, struct error *err)
{
	while (bytes.len) {
		struct slice line = before_first(bytes, '\n');
		bool ended = line.len < bytes.len, whole = ended && !reader->partial.len;

		bytes = slice_skip(bytes, line.len + ended);
		if (!whole && reader->partial.len <= LINE_MAX_BYTES)
			buf_append_slice(&reader->partial, line);
		if (ended && (whole ? read_line(reader, line, err) : log_reader_end_file(reader, err)) < 0)
			return -1;
	}
	return buf_check(&reader->partial, err);
}
