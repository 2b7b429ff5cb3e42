#include "tools/loader/formats/feed_reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/scan.h"
#include "base/words.h"
#include "blocklist/config/values.h"
#include "tools/input/records.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/items.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/content/vocabulary.h"
#include "tools/loader/formats/export.h"
#include "tools/loader/formats/sample.h"
#include "tools/loader/rows/columns.h"
#include "tools/loader/rows/where.h"

#define CHUNK_BYTES (256 * KIB)
/* The sample is one chunk, or more if that has too few lines besides comments. */
#define SAMPLE_LINES_MIN 20
#define SAMPLE_BYTES_MAX (2 * MIB)

struct feed_reader {
	struct feed_options options;
	struct records source;
	const struct format *format;
	struct parse parse;
	char first_column[COLUMN_NAME_MAX + 1];
	struct buf *items; /* of the chunk being made */
	bool is_spreadsheet, past_sample, finished, guessed;
};

/*
 * Those that can be recognised come in the order in which they are tried: a TSV file and an access map differ only in
 * their words. FEED_FORMATS has the names again, for the configuration.
 */
static const struct {
	const char *names;
	const struct format *format;
} formats[] = {
	{ "export", &format_export },   { "json jsonl ndjson", &format_json },
	{ "rpz", &format_rpz },         { "adblock", &format_adblock },
	{ "dnsmasq", &format_dnsmasq }, { "rbldnsd", &format_rbldnsd },
	{ "", &format_headed_table },   { "spamassassin", &format_spamassassin },
	{ "hosts", &format_hosts },     { "access postfix sendmail", &format_access },
	{ "csv", &format_table },       { "plain text lines rspamd", &format_plain },
	{ "tsv", &format_tsv },         { "hash", &format_hash },
	{ "pcre", &format_pcre },       { "regexp", &format_regexp },
	{ "cidr", &format_cidr },
};

static int keep_item(void *context, const struct feed_item *item, struct error *err)
{
	struct feed_reader *reader = context;

	if (reader->source.decoding.has_guessed && !reader->guessed && !item->skipped)
		reader->guessed = decoding_guessed_in(&reader->source.decoding, item->text);
	return items_keep(reader->items, item, err);
}

int feed_plain_line(const struct feed_chunk *chunk, struct slice line, uint64_t number, feed_visitor *visit,
		    void *context, struct error *err)
{
	return plain_line(line, &(struct sink){ visit, context, err, number, .roles = chunk->roles,
						.no_subdomains = chunk->no_subdomains });
}

int feed_chunk_each(const struct feed_chunk *chunk, feed_visitor *visit, void *context, struct error *err)
{
	struct slice rest = buf_slice(chunk->plain ? &chunk->text : &chunk->items), line;
	struct feed_item item;

	for (uint64_t number = chunk->first_line; chunk->plain && take_line(&rest, &line); number++)
		if (feed_plain_line(chunk, line, number, visit, context, err) < 0)
			return -1;
	while (items_take(&rest, &item))
		if (visit(context, &item, err) < 0)
			return -1;
	return 0;
}

void feed_chunk_free(struct feed_chunk *chunk)
{
	buf_free(&chunk->text);
	buf_free(&chunk->items);
}

static int place_error(const struct feed_reader *reader, struct error *err)
{
	return error_wrap(err, "%s:%" PRIu64, reader->source.name, reader->parse.sink.line);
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
		.sink = { keep_item, reader, .err = err, .line = 1, .allows = reader->options.allows,
			  .roles = reader->options.roles, .is_map = reader->options.is_map,
			  .no_subdomains = reader->options.no_subdomains },
		.first_line = 1,
		.is_spreadsheet = reader->is_spreadsheet,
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
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (is_one_of(slice_of(reader->options.format), formats[i].names))
			return try_format(reader, formats[i].format, sample, true, err);
	return error_set(err, "there is no format \"%s\"; --format takes one of: " FEED_FORMATS,
			 reader->options.format);
}

static int open_format(struct feed_reader *reader, struct slice sample, struct error *err)
{
	bool is_web_page = sample_is_web_page(sample);
	int fits = 0;

	if (sample_is_binary(sample))
		return error_set(err, "%s: this is not text; save it as plain text or CSV", reader->source.name);
	if (sample_is_xml(sample) && !reader->options.force)
		return error_set(err, "%s: this is XML, which is not read; save it as CSV or JSON, or use --force",
				 reader->source.name);
	if (is_web_page && !reader->options.force)
		return error_set(err,
				 "%s: this is a web page (HTML), not a list; check where it came from, or use --force",
				 reader->source.name);
	if (reader->options.format && !is_one_of(slice_of(reader->options.format), "auto xlsx"))
		return open_named_format(reader, sample, err);
	/* To name a column is to say that there are columns. */
	for (size_t i = 0; !fits; i++)
		fits = try_format(reader, formats[i].format, sample,
				  formats[i].format == &format_table &&
					  (reader->options.column || reader->options.where_count) && sample.len,
				  err);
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
		if (records_fill(&reader->source, &reader->source.rest, err) < 0)
			return -1;
	} while (!reader->source.ended && !is_enough_to_judge(buf_slice(&reader->source.rest)));
	return open_format(reader, buf_slice(&reader->source.rest), err);
}

static bool starts_with_entry(struct slice cell)
{
	return entries_summarise(cell, 0).count;
}

static bool starts_with_client(struct slice cell)
{
	return entries_summarise(cell, ROLE_CLIENT).count;
}

static bool names_allow_list(const char *name)
{
	return list_named_in(slice_of(name)) == LIST_ALLOWS;
}

static bool names_blocklist(const char *name)
{
	return list_named_in(slice_of(name)) == LIST_BLOCKS;
}

int feed_input_open(int fd, const char *name, const struct feed_options *options, struct input **input_r,
		    struct error *err)
{
	const struct sheet_choice choice = { options->sheet,
					     role_is(options->roles, TRAIT_IP) ? starts_with_client : starts_with_entry,
					     options->allows ? names_blocklist : names_allow_list };

	return input_open_sheet(fd, name, &choice, input_r, err);
}

/* `user@domain` and `first..last` name two columns each, but `@id` and `data.@id` are keys. */
static void split_column(struct feed_reader *reader)
{
	struct feed_options *options = &reader->options;
	const char *column = options->column ? options->column : "", *dots = strstr(column, "..");
	struct slice first = dots ? slice_make(column, dots - column) : before_first(slice_of(column), '@');
	const char *second = column + first.len + (dots ? 2 : column[first.len] != '\0');

	if (!first.len || !*second || first.data[first.len - 1] == '.')
		return;
	slice_copy(first, reader->first_column, sizeof(reader->first_column));
	options->partner_is_local = !dots;
	options->partner_column = dots ? second : reader->first_column;
	options->column = dots ? reader->first_column : second;
}

static int begin(struct feed_reader *reader, struct error *err)
{
	const struct feed_options *options = &reader->options;
	const char *name = reader->source.name;

	if (!reader->is_spreadsheet && (options->sheet || slice_is_word(slice_of(options->format), "xlsx")))
		return error_set(err, "%s: this is not an .xlsx spreadsheet; leave out %s", name,
				 options->sheet ? "--sheet" : "--format");
	split_column(reader);
	if (where_check(options, err) < 0 || recognise(reader, err) < 0)
		return -1;
	if (options->where_count && !reader->format->has_columns && reader->source.rest.len)
		return error_set(err, "%s: this is not a table or JSON, so it has no columns for --where", name);
	return 0;
}

int feed_reader_open(struct input *input, const char *name, const struct feed_options *options,
		     struct feed_reader **reader_r, struct error *err)
{
	struct feed_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return error_no_memory(err);
	reader->options = *options;
	reader->source = (struct records){ name, input_read, input, READ_TEXT, CHUNK_BYTES, FEED_LINE_MAX };
	reader->source.encoding = options->encoding;
	/* Postfix guesses no encoding. */
	if (options->is_table && !options->encoding)
		reader->source.reading = READ_BYTES;
	reader->is_spreadsheet = input_is_spreadsheet(input);
	reader->options.may_be_cut &= !input_is_packed(input);
	if (begin(reader, err) < 0) {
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
	records_free(&(*reader)->source);
	free(*reader);
	*reader = NULL;
}

bool feed_reader_declares(const struct feed_reader *reader, enum digest_kind *digest_r, unsigned *kinds_r)
{
	return reader->format == &format_export && export_declares(&reader->parse, digest_r, kinds_r);
}

bool feed_reader_guessed(const struct feed_reader *reader)
{
	return reader->guessed;
}

static int parse_lines(struct feed_reader *reader, const struct feed_chunk *chunk)
{
	struct parse *parse = &reader->parse;
	struct slice rest = buf_slice(&chunk->text), lines[64];

	for (uint64_t number = chunk->first_line, count; (count = take_lines(&rest, lines, COUNT_OF(lines)));) {
		for (const struct slice *line = lines; line < lines + count; line++, number++) {
			parse->sink.line = number;
			if (number >= parse->first_line && reader->format->line(parse, *line) < 0)
				return -1;
		}
	}
	return 0;
}

/* For a format that has no lines. The sample starts with any titles. */
static int parse_bytes(struct feed_reader *reader)
{
	struct slice text = buf_slice(&reader->source.rest), title;

	for (uint64_t number = 1; !reader->past_sample && number < reader->parse.first_line; number++)
		take_line(&text, &title);
	buf_clear(&reader->source.rest);
	return reader->format->bytes(&reader->parse, text);
}

/* feed_plain_line() knows nothing of the titles, the sections, the encoding or the kind of list. */
static bool can_stay_plain(const struct feed_reader *reader, struct slice lines)
{
	if (reader->format != &format_plain || !reader->past_sample || reader->options.allows ||
	    role_is(reader->options.roles, TRAIT_HOST | TRAIT_ACCOUNT) || reader->options.is_map)
		return false;
	return !reader->parse.sink.excepts && !sections_may_turn(lines, false) &&
	       (reader->guessed || !decoding_guessed_in(&reader->source.decoding, lines));
}

/* A last line that lacks its end may be any entry's start. An export shows a cut by itself. */
static struct slice take_cut_line(const struct feed_reader *reader, struct buf *text)
{
	struct slice line = after_last(buf_slice(text), '\n');

	if (!reader->options.may_be_cut || !reader->source.ended || !reader->format->line ||
	    reader->format == &format_export || !trim_blanks(line).len || starts_comment(trim_blanks(line)))
		return slice_of("");
	text->len -= line.len;
	return line;
}

int feed_reader_next(struct feed_reader *reader, struct feed_chunk *chunk, struct error *err)
{
	const struct format *format = reader->format;
	struct records *source = &reader->source;
	struct sink *sink = &reader->parse.sink;

	if (reader->finished)
		return 0;
	chunk->first_line = source->lines + 1;
	if (format->line ? records_next(source, &chunk->text, err) < 0
			 : reader->past_sample && records_fill(source, &source->rest, err) < 0)
		return -1;

	struct slice cut = take_cut_line(reader, &chunk->text);
	int more = !source->ended;

	buf_clear(&chunk->items);
	chunk->plain = !cut.len && can_stay_plain(reader, buf_slice(&chunk->text));
	chunk->roles = sink->roles;
	chunk->no_subdomains = sink->no_subdomains;
	reader->items = &chunk->items;
	sink->err = err;
	if (!chunk->plain && (format->line ? parse_lines(reader, chunk) : parse_bytes(reader)) < 0)
		return place_error(reader, err);
	sink->line = cut.len ? source->lines + 1 : sink->line;
	if ((cut.len && sink_inert(sink, cut, "the download may have been cut in this line, which has no end") < 0) ||
	    (!more && format->finish && (more = format->finish(&reader->parse)) < 0))
		return place_error(reader, err);
	reader->finished = !more;
	reader->past_sample = true;
	return 1;
}
