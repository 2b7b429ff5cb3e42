#include "tools/loader/formats/export.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/words.h"
#include "blocklist/address/classify.h"
#include "blocklist/address/entry.h"

#define VERSION 1
#define START "# bloomgate export "
#define END "# bloomgate end "
#define EXCEPTION "DUNNO"
#define KEY_DIGITS 32

struct export_state {
	enum digest_kind digest;
	unsigned kinds;
	uint64_t count;
	bool ended;
};

void export_write_start(struct buf *out, enum digest_kind digest, unsigned kinds)
{
	buf_printf(out, START "version=%d digest=%s kinds=%u\n", VERSION, digest_name(digest), kinds);
}

static void write_mark(struct buf *out, enum mark mark)
{
	buf_append_string(out, mark == MARK_EXCEPTED ? "\t" EXCEPTION "\n" : "\n");
}

void export_write_text(struct buf *out, struct slice entry, enum mark mark)
{
	buf_append_slice(out, entry);
	write_mark(out, mark);
}

void export_write_key(struct buf *out, struct key128 key, enum mark mark)
{
	char bytes[KEY_DIGITS / 2];

	key128_save(bytes, key);
	text_hex(out, slice_make(bytes, sizeof(bytes)));
	write_mark(out, mark);
}

void export_write_end(struct buf *out, uint64_t count)
{
	buf_printf(out, END "entries=%" PRIu64 "\n", count);
}

bool export_declares(const struct parse *parse, enum digest_kind *digest_r, unsigned *kinds_r)
{
	const struct export_state *state = parse->state;

	*digest_r = state->digest;
	*kinds_r = state->kinds;
	return state->kinds;
}

/* The value of " name=value", or empty. */
static struct slice field(struct slice line, const char *name)
{
	for (struct slice word; (word = take_word(&line)).len;)
		if (slice_starts_with_word(word, name))
			return slice_skip(word, strlen(name));
	return slice_of("");
}

static bool number_field(struct slice line, const char *name, uint64_t *number_r)
{
	struct slice value = field(line, name);
	struct error ignored;
	char digits[24];

	return is_number(value) && slice_copy(value, digits, sizeof(digits)) &&
	       parse_count(digits, number_r, &ignored) == 0;
}

static int read_start(struct export_state *state, struct slice line, struct error *err)
{
	uint64_t version, kinds;

	if (!number_field(line, "version=", &version))
		return error_set(err, "the export's first line is damaged; export the list again");
	if (version != VERSION)
		return error_set(
			err, "this export is of version %" PRIu64 ", and this bloomgate reads version %d; upgrade it",
			version, VERSION);
	if (!number_field(line, "kinds=", &kinds) || kinds > ENTRY_ALL_KINDS ||
	    digest_from_name(field(line, "digest="), &state->digest, err) < 0)
		return error_set(err, "the export's first line is damaged; export the list again");
	state->kinds = kinds;
	return 0;
}

static int export_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct slice line;

	for (uint64_t number = 1; take_line(&sample, &line); number++) {
		line = trim_blanks(line);
		if (slice_starts_with_word(line, START)) {
			parse->sink.line = number;
			parse->first_line = number + 1;
			return read_start(parse->state, line, parse->sink.err) < 0 ? -1 : 1;
		}
		if (!starts_comment(line) && may_be_entry(take_word(&line)))
			break;
	}
	return chosen ? error_set(parse->sink.err, "an export starts with \"" START "...\", and this does not") : 0;
}

static int read_end(struct export_state *state, struct slice line, struct error *err)
{
	uint64_t promised;

	if (!number_field(line, "entries=", &promised) || promised != state->count)
		return error_set(err,
				 "the export is cut short or was edited: it has %" PRIu64 " entries, which is not "
				 "what its last line says; export the list again, or mend that line",
				 state->count);
	state->ended = true;
	return 0;
}

static int export_next_line(struct parse *parse, struct slice line)
{
	struct export_state *state = parse->state;
	struct sink *sink = &parse->sink;
	struct feed_item item = { trim_blanks(line), sink->line, MARK_LISTED };
	const size_t mark_len = strlen(EXCEPTION);

	if (!state->ended && slice_starts_with_word(item.text, END))
		return read_end(state, item.text, sink->err);
	/* An address may start with #, but not with "# ". */
	if (!item.text.len || slice_is_word(item.text, "#") || slice_starts_with(item.text, slice_of("# ")))
		return 0;
	if (state->ended)
		return error_set(sink->err,
				 "there is more after the export's last line; load each export as a file of its own");
	if (item.text.len > mark_len && blank_length(slice_skip(item.text, item.text.len - mark_len - 1)) &&
	    slice_is_word(slice_skip(item.text, item.text.len - mark_len), EXCEPTION)) {
		item.text = trim_blanks(slice_make(item.text.data, item.text.len - mark_len));
		item.mark = MARK_EXCEPTED;
	}
	item.is_key = state->kinds && item.text.len == KEY_DIGITS && shape_of(item.text) == SHAPE_DIGEST;
	state->count++;
	return sink->visit(sink->context, &item, sink->err);
}

static int export_finish(struct parse *parse)
{
	const struct export_state *state = parse->state;

	if (!state->ended)
		return error_set(parse->sink.err, "the export is cut short: its last line, with the count, is missing; "
						  "export the list again");
	return 0;
}

const struct format format_export = {
	sizeof(struct export_state),
	export_open,
	.line = export_next_line,
	.finish = export_finish,
};
