#include "tools/loader/formats/export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/role.h"

#define VERSION 2
#define START "# bloomgate export "
#define END "# bloomgate end "
#define SAVED_KEY "\"list_settings\":"
#define EXCEPTION "DUNNO"
#define KEY_DIGITS 32

struct export_state {
	struct export_head head;
	uint64_t count;
	size_t depth; /* of the `if` blocks that are open */
	bool ended;
};

void export_write_start(struct buf *out, const struct export_head *head)
{
	const struct prefixes *prefixes = &head->traits.prefixes;

	buf_printf(out, START "version=%d digest=%s kinds=%u", head->roles ? VERSION : 1, digest_name(head->digest),
		   head->kinds);
	if (head->roles)
		buf_printf(out, " check=%s%s%s", role_type(head->roles)->name, head->is_map ? " action=map" : "",
			   head->traits.is_postfix ? " postfix=1" : "");
	if (head->kinds & ENTRY_NETWORK) {
		buf_append_string(out, " prefixes=");
		text_hex(out, slice_make(prefixes->bits, sizeof(prefixes->bits)));
	}
	buf_append_char(out, '\n');
}

void export_write_pattern(struct buf *out, const struct pattern_line *line)
{
	buf_append_char(out, '\t');
	pattern_line_append(out, line);
}

static void write_state(struct buf *out, enum key_state state)
{
	buf_append_string(out, state == KEY_EXCEPTED ? "\t" EXCEPTION "\n" : "\n");
}

void export_write_text(struct buf *out, struct slice entry, enum key_state state)
{
	buf_append_slice(out, entry);
	write_state(out, has_char(entry, '\t') ? KEY_LISTED : state);
}

void export_write_key(struct buf *out, struct key128 key, enum key_state state)
{
	char bytes[KEY_DIGITS / 2];

	key128_save(bytes, key);
	text_hex(out, slice_make(bytes, sizeof(bytes)));
	write_state(out, state);
}

void export_write_end(struct buf *out, uint64_t count)
{
	buf_printf(out, END "entries=%" PRIu64 "\n", count);
}

bool export_declares(const struct parse *parse, enum digest_kind *digest_r, unsigned *kinds_r)
{
	const struct export_state *state = parse->state;

	*digest_r = state->head.digest;
	*kinds_r = state->head.kinds;
	return state->head.kinds;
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

static bool read_prefixes(struct slice hex, struct prefixes *prefixes)
{
	if (hex.len != 2 * sizeof(prefixes->bits) || !consists_of(hex, "0123456789abcdef"))
		return false;
	for (size_t i = 0; i < sizeof(prefixes->bits); i++)
		prefixes->bits[i] = (uint8_t)strtoul((char[]){ hex.data[2 * i], hex.data[2 * i + 1], '\0' }, NULL, 16);
	return true;
}

static int read_nature(struct export_head *head, struct slice line, struct error *err)
{
	enum role role;

	if (role_from_name(field(line, "check="), &role, err) < 0 ||
	    ((head->kinds & ENTRY_NETWORK) && !read_prefixes(field(line, "prefixes="), &head->traits.prefixes)))
		return error_set(err, "the export's first line is damaged; export the list again");
	head->roles = role;
	head->is_map = slice_is_word(field(line, "action="), "map");
	head->traits.is_postfix = slice_is_word(field(line, "postfix="), "1");
	return 0;
}

/* Keys show nothing of what they stand for, so in a list of another sort they would just never match. */
static int check_nature(const struct export_head *head, const struct feed_options *options, struct error *err)
{
	const struct role_type *theirs = role_type(head->roles), *ours = role_type(options->roles);

	if (theirs != ours && !(theirs->kinds & ours->kinds & ENTRY_ADDRESS))
		return error_set(
			err, "this is the export of a list that checks `%s`; load it into such a list, with --check %s",
			theirs->name, theirs->name);
	if (head->is_map && !options->is_map)
		return error_set(err, "in this export each entry has its own action; load it with --action map");
	return 0;
}

static int read_start(struct export_state *state, struct slice line, struct error *err)
{
	uint64_t version, kinds;

	if (!number_field(line, "version=", &version))
		return error_set(err, "the export's first line is damaged; export the list again");
	if (!version || version > VERSION)
		return error_set(err,
				 "this export is of version %" PRIu64
				 ", and this bloomgate reads up to version %d; upgrade it",
				 version, VERSION);
	if (!number_field(line, "kinds=", &kinds) || kinds > ENTRY_ALL_KINDS ||
	    digest_from_name(field(line, "digest="), &state->head.digest, err) < 0)
		return error_set(err, "the export's first line is damaged; export the list again");
	state->head.kinds = kinds;
	return version > 1 ? read_nature(&state->head, line, err) : 0;
}

static int export_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct export_state *state = parse->state;
	struct slice line;

	for (uint64_t number = 1; take_line(&sample, &line); number++) {
		line = trim_blanks(line);
		/* As JSON it would load, and make each customer's entries, exceptions too, into blocks for the site. */
		if (slice_starts_with(line, slice_of("{")) && memmem(line.data, line.len, SAVED_KEY, strlen(SAVED_KEY)))
			return error_set(parse->sink.err,
					 "this is from `export --by-hand`; give it to `bloomgate import listings`");
		if (slice_starts_with_word(line, START)) {
			parse->sink.line = number;
			parse->first_line = number + 1;
			if (read_start(state, line, parse->sink.err) < 0)
				return -1;
			return check_nature(&state->head, parse->options, parse->sink.err) < 0 ? -1 : 1;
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

static int read_pattern(struct parse *parse, struct slice text)
{
	struct export_state *state = parse->state;
	struct pattern_line line;
	const char *flaw = NULL;
	unsigned groups;

	if (!pattern_line_take(&text, &line) || !ascii_is_among((char)line.op, "=!iue") ||
	    (line.op == PATTERN_ENDIF && !state->depth--))
		flaw = "it is damaged";
	else if (line.op != PATTERN_ENDIF)
		regex_examine(line.regex, &groups, parse->options->phrases, &flaw);
	if (flaw)
		return error_set(parse->sink.err, "this pattern cannot be loaded: %s; export the list again", flaw);
	state->depth += line.op == PATTERN_IF || line.op == PATTERN_UNLESS;
	return sink_pattern(&parse->sink, &line);
}

static int export_next_line(struct parse *parse, struct slice line)
{
	struct export_state *state = parse->state;
	struct sink *sink = &parse->sink;
	struct feed_item item = { trim_blanks(line), sink->line, KEY_LISTED };
	const size_t state_len = strlen(EXCEPTION);

	if (!state->ended && slice_starts_with_word(item.text, END))
		return read_end(state, item.text, sink->err);
	/* An address may start with #, but not with "# ". */
	if (!item.text.len || slice_is_word(item.text, "#") || slice_starts_with(item.text, slice_of("# ")))
		return 0;
	if (state->ended)
		return error_set(sink->err,
				 "there is more after the export's last line; load each export as a file of its own");
	if (!state->count++ && state->head.roles && sink_traits(sink, &state->head.traits) < 0)
		return -1;
	if (state->head.roles && line.data[0] == '\t')
		return read_pattern(parse, slice_skip(line, 1));
	if (state->head.is_map && has_char(item.text, '\t') && !slice_is_word(after_last(item.text, '\t'), EXCEPTION))
		return sink_rule(sink, before_first(item.text, '\t'), after_last(item.text, '\t'), true);
	if (item.text.len > state_len && blank_length(slice_skip(item.text, item.text.len - state_len - 1)) &&
	    slice_is_word(slice_skip(item.text, item.text.len - state_len), EXCEPTION)) {
		item.text = trim_blanks(slice_make(item.text.data, item.text.len - state_len));
		item.state = KEY_EXCEPTED;
	}
	item.is_key = state->head.kinds && item.text.len == KEY_DIGITS && shape_of(item.text) == SHAPE_DIGEST;
	item.is_exported = state->head.roles;
	return sink->visit(sink->context, &item, sink->err);
}

static int export_finish(struct parse *parse)
{
	const struct export_state *state = parse->state;

	if (!state->ended)
		return error_set(parse->sink.err, "the export is cut short: its last line, with the count, is missing; "
						  "export the list again");
	return state->depth
		       ? error_set(parse->sink.err, "an `if` of the export has lost its end; export the list again")
		       : 0;
}

const struct format format_export = {
	sizeof(struct export_state),
	export_open,
	.line = export_next_line,
	.finish = export_finish,
};
