#include "tools/feed/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/feed/charset.h"
#include "tools/feed/content/sample.h"
#include "tools/feed/formats/export.h"
#include "tools/feed/words.h"

#define CHUNK_BYTES (256 * KIB)
/* The sample is one chunk, or more if that has too few lines besides comments. */
#define SAMPLE_LINES_MIN 20
#define SAMPLE_BYTES_MAX (2 * MIB)

struct feed_reader {
	char *name;
	struct feed_options options;
	struct charset_reader source;
	const struct format *format;
	struct parse parse;

	struct buf unread; /* the sample at first, and later the start of an unfinished line */
	struct buf scratch;
	uint64_t next_line;
	bool past_sample, finished;
};

/* In the order in which they are tried: a TSV file and an access map differ only in their words. */
static const struct format *const recognisable[] = {
	&format_export, &format_json,   &format_headed_table, &format_spamassassin,
	&format_hosts,  &format_access, &format_table,        &format_plain,
};

static const struct {
	const char *names;
	const struct format *format;
} choices[] = {
	{ "plain text lines rspamd", &format_plain },
	{ "csv", &format_table },
	{ "tsv", &format_tsv },
	{ "json jsonl ndjson", &format_json },
	{ "access postfix sendmail", &format_access },
	{ "spamassassin", &format_spamassassin },
	{ "hosts", &format_hosts },
	{ "export", &format_export },
};

/* In a chunk's `items`, each is followed by its text. */
static int keep_item(void *items, const struct feed_item *item, struct error *err)
{
	buf_append(items, item, sizeof(*item));
	buf_append_slice(items, item->text);
	return buf_check(items, err);
}

int feed_plain_line(struct slice line, uint64_t number, feed_visitor *visit, void *context, struct error *err)
{
	struct sink sink = { visit, context, err, number };
	struct buf scratch = { 0 };
	int status = charset_to_utf8(&line, &scratch, err) < 0 ? -1 : plain_line(line, &sink);

	buf_free(&scratch);
	return status;
}

int feed_chunk_each(const struct feed_chunk *chunk, feed_visitor *visit, void *context, struct error *err)
{
	struct slice rest = buf_slice(chunk->plain ? &chunk->text : &chunk->items), line;
	struct feed_item item;

	for (uint64_t number = chunk->first_line; chunk->plain && take_line(&rest, &line); number++)
		if (feed_plain_line(line, number, visit, context, err) < 0)
			return -1;
	while (rest.len) {
		memcpy(&item, rest.data, sizeof(item));
		item.text.data = rest.data + sizeof(item);
		if (visit(context, &item, err) < 0)
			return -1;
		rest = slice_skip(rest, sizeof(item) + item.text.len);
	}
	return 0;
}

void feed_chunk_free(struct feed_chunk *chunk)
{
	buf_free(&chunk->text);
	buf_free(&chunk->items);
}

static int place_error(const struct feed_reader *reader, struct error *err)
{
	return error_wrap(err, "%s:%" PRIu64, reader->name, reader->parse.sink.line);
}

static void close_format(struct feed_reader *reader)
{
	if (reader->format && reader->format->close)
		reader->format->close(&reader->parse);
	free(reader->parse.state);
	reader->parse.state = NULL;
	reader->format = NULL;
}

static int try_format(struct feed_reader *reader, const struct format *format, struct slice sample, bool chosen,
		      struct error *err)
{
	const char *last_end = memrchr(sample.data, '\n', sample.len);

	close_format(reader);
	reader->parse = (struct parse){
		.options = &reader->options,
		.sink = { keep_item, .err = err, .line = 1, .allows = reader->options.allows },
		.first_line = 1,
		.state = calloc(1, format->state_size + 1),
	};
	if (!reader->parse.state)
		return error_no_memory(err);
	reader->format = format;
	if (format->line && !reader->source.ended)
		sample.len = last_end ? (size_t)(last_end - sample.data) : 0;
	int fits = format->open(&reader->parse, sample, chosen);

	return fits < 0 ? place_error(reader, err) : fits;
}

static int open_named_format(struct feed_reader *reader, struct slice sample, struct error *err)
{
	/* Read as anything else, an export's keys would pass for MD5 digests and its count go unchecked. */
	int is_export = try_format(reader, &format_export, sample, false, err);

	if (is_export)
		return is_export;
	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (is_one_of(slice_of(reader->options.format), choices[i].names))
			return try_format(reader, choices[i].format, sample, true, err);
	return error_set(err,
			 "there is no format \"%s\"; --format takes plain, csv, tsv, json, access, spamassassin, "
			 "hosts or export",
			 reader->options.format);
}

static int open_format(struct feed_reader *reader, struct slice sample, struct error *err)
{
	bool is_web_page = sample_is_web_page(sample);
	int fits = 0;

	if (sample_is_binary(sample))
		return error_set(err, "%s: this is not text; save it as plain text or CSV", reader->name);
	if (is_web_page && !reader->options.force)
		return error_set(err,
				 "%s: this is a web page (HTML), not a list; check where it came from, or use --force",
				 reader->name);
	if (reader->options.format && strcmp(reader->options.format, "auto") != 0)
		return open_named_format(reader, sample, err);
	/* To name a column is to say that there are columns. */
	for (size_t i = 0; !fits; i++)
		fits = try_format(reader, recognisable[i], sample,
				  recognisable[i] == &format_table && reader->options.column && sample.len, err);
	return fits;
}

static bool is_enough_to_judge(struct slice sample)
{
	struct sample_cursor cursor = { sample };
	size_t lines = 0;

	/* JSON is often one endless line, and a larger sample of it would only take memory. */
	for (; lines < SAMPLE_LINES_MIN && sample_next(&cursor); lines++)
		if (cursor.line.len > CHUNK_BYTES / 2 && has_char(slice_of("[{"), cursor.line.data[0]))
			return true;
	return lines == SAMPLE_LINES_MIN || sample.len >= SAMPLE_BYTES_MAX;
}

static int recognise(struct feed_reader *reader, struct error *err)
{
	do {
		if (charset_read(&reader->source, &reader->unread, CHUNK_BYTES, err) < 0)
			return -1;
	} while (!reader->source.ended && !is_enough_to_judge(buf_slice(&reader->unread)));
	struct slice sample = buf_slice(&reader->unread);

	return charset_to_utf8(&sample, &reader->scratch, err) < 0 ? -1 : open_format(reader, sample, err);
}

int feed_reader_open(struct input *input, const char *name, const struct feed_options *options,
		     struct feed_reader **reader_r, struct error *err)
{
	struct feed_reader *reader = calloc(1, sizeof(*reader));

	if (!reader || !(reader->name = strdup(name))) {
		free(reader);
		return error_no_memory(err);
	}
	reader->options = *options;
	reader->source = (struct charset_reader){ .input = input, .name = reader->name };
	reader->next_line = 1;
	if (recognise(reader, err) < 0) {
		feed_reader_close(&reader);
		return -1;
	}
	*reader_r = reader;
	return 0;
}

void feed_reader_close(struct feed_reader **reader)
{
	if (!*reader)
		return;
	close_format(*reader);
	charset_reader_free(&(*reader)->source);
	buf_free(&(*reader)->unread);
	buf_free(&(*reader)->scratch);
	free((*reader)->name);
	free(*reader);
	*reader = NULL;
}

bool feed_reader_declares(const struct feed_reader *reader, enum digest_kind *digest_r, unsigned *kinds_r)
{
	return reader->format == &format_export && export_declares(&reader->parse, digest_r, kinds_r);
}

static int refuse_long_line(struct feed_reader *reader, uint64_t number, struct error *err)
{
	return error_set(err, "%s:%" PRIu64 ": the line is longer than %s, the limit; put one entry on each line",
			 reader->name, number, format_size(FEED_LINE_MAX).text);
}

/* Reads on until the text has a line end, and keeps back what follows the last one. */
static int complete_lines(struct feed_reader *reader, struct buf *text, struct error *err)
{
	const char *last_end;

	while (!(last_end = memrchr(text->data, '\n', text->len)) && !reader->source.ended &&
	       text->len <= FEED_LINE_MAX)
		if (charset_read(&reader->source, text, CHUNK_BYTES, err) < 0)
			return -1;
	struct slice rest = buf_slice(text), first;

	if (take_line(&rest, &first) && first.len > FEED_LINE_MAX)
		return refuse_long_line(reader, reader->next_line, err);
	if (!reader->source.ended && last_end) {
		struct slice tail = slice_skip(buf_slice(text), last_end + 1 - text->data);

		buf_append_slice(&reader->unread, tail);
		text->len -= tail.len;
	} else if (text->len && text->data[text->len - 1] != '\n') {
		buf_append_char(text, '\n');
	}
	return buf_check(text, err) < 0 ? -1 : buf_check(&reader->unread, err);
}

static int fill_chunk(struct feed_reader *reader, struct buf *text, struct error *err)
{
	buf_clear(text);
	buf_append_slice(text, buf_slice(&reader->unread));
	buf_clear(&reader->unread);
	if (buf_check(text, err) < 0 ||
	    (reader->past_sample && charset_read(&reader->source, text, CHUNK_BYTES, err) < 0))
		return -1;
	return reader->format->line ? complete_lines(reader, text, err) : 0;
}

static int parse_lines(struct feed_reader *reader, struct slice text, struct error *err)
{
	struct parse *parse = &reader->parse;
	struct slice line;

	if (charset_to_utf8(&text, &reader->scratch, err) < 0)
		return -1;
	for (; take_line(&text, &line); reader->next_line++) {
		if (line.len > FEED_LINE_MAX)
			return refuse_long_line(reader, reader->next_line, err);
		parse->sink.line = reader->next_line;
		if (reader->next_line >= parse->first_line && reader->format->line(parse, line) < 0)
			return place_error(reader, err);
	}
	return 0;
}

static int parse_bytes(struct feed_reader *reader, struct slice text, struct error *err)
{
	struct slice title;

	while (reader->next_line < reader->parse.first_line && take_line(&text, &title))
		reader->next_line++;
	return reader->format->bytes(&reader->parse, text) < 0 ? place_error(reader, err) : 0;
}

int feed_reader_next(struct feed_reader *reader, struct feed_chunk *chunk, struct error *err)
{
	const struct format *format = reader->format;

	if (reader->finished)
		return 0;
	if (fill_chunk(reader, &chunk->text, err) < 0)
		return -1;
	struct slice text = buf_slice(&chunk->text);

	buf_clear(&chunk->items);
	chunk->first_line = reader->next_line;
	/* feed_plain_line() knows neither the titles nor that a list allows. */
	chunk->plain = format == &format_plain && reader->past_sample && !reader->options.allows;
	reader->past_sample = true;
	reader->finished = reader->source.ended;
	reader->parse.sink.context = &chunk->items;
	reader->parse.sink.err = err;
	if (chunk->plain)
		reader->next_line += count_lines(text);
	else if ((format->line ? parse_lines : parse_bytes)(reader, text, err) < 0)
		return -1;
	if (reader->finished && format->finish && format->finish(&reader->parse) < 0)
		return place_error(reader, err);
	return 1;
}
