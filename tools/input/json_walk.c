#include "tools/input/json_walk.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "base/buf.h"
#include "base/units.h"
#include "base/words.h"

#define KEY_MAX 256
#define FLAT_MEMBERS_MAX 64

struct container {
	bool is_array, is_row, in_list;
	size_t path_len;
	uint64_t members;
};

struct json_walk {
	yajl_handle parser;
	json_listener *listen;
	json_line_taker *take_line;
	void *context;
	struct error *err;
	uint64_t *line;

	struct json_limits limits;
	struct container *open;
	size_t depth, capacity;
	struct buf path;

	struct slice piece; /* what the parser is working on */
	size_t counted; /* how much of that has had its lines counted */
	uint64_t quiet; /* bytes, in the pieces before, since the last event */
	bool started;
	bool between_lines; /* a line of its own ended a value, and the parser has had nothing since */
};

static void count_lines_to(struct json_walk *walk, size_t offset)
{
	if (offset > walk->piece.len || offset <= walk->counted)
		return;
	*walk->line += count_lines(slice_make(walk->piece.data + walk->counted, offset - walk->counted));
	walk->counted = offset;
}

static int refuse_long_value(const struct json_walk *walk, struct error *err)
{
	return error_set(err, "a JSON value is longer than %s, the limit", format_size(walk->limits.value).text);
}

static void note_progress(struct json_walk *walk)
{
	count_lines_to(walk, yajl_get_bytes_consumed(walk->parser));
	walk->quiet = 0;
}

/* yajl's callbacks return 0 to stop it. */
static int announce(struct json_walk *walk, struct json_event *event)
{
	const struct container *around = walk->depth ? &walk->open[walk->depth - 1] : NULL;

	note_progress(walk);
	event->path = buf_slice(&walk->path);
	if (around && !around->is_array && !walk->path.failed)
		event->key = slice_skip(event->path, around->path_len + (around->path_len > 0));
	event->depth = walk->depth;
	event->is_element = around && around->is_array && !around->is_row;
	event->in_list = around && around->in_list;
	if (event->text.len > walk->limits.value)
		return refuse_long_value(walk, walk->err) == 0;
	return buf_check(&walk->path, walk->err) == 0 && walk->listen(walk->context, event, walk->err) == 0;
}

static void start_step(struct json_walk *walk)
{
	walk->path.len = walk->open[walk->depth - 1].path_len;
	if (walk->path.len)
		buf_append_char(&walk->path, '.');
}

static void start_value(struct json_walk *walk)
{
	if (!walk->depth)
		return;
	struct container *around = &walk->open[walk->depth - 1];

	around->members++;
	if (around->is_row) {
		start_step(walk);
		buf_printf(&walk->path, "%llu", (unsigned long long)around->members);
	}
}

static int on_value(struct json_walk *walk, enum json_event_kind kind, struct slice text)
{
	start_value(walk);
	return announce(walk, &(struct json_event){ kind, text });
}

static int on_null(void *walk)
{
	return on_value(walk, JSON_EVENT_OTHER, slice_of("null"));
}

static int on_boolean(void *walk, int value)
{
	return on_value(walk, JSON_EVENT_OTHER, slice_of(value ? "true" : "false"));
}

static int on_number(void *walk, const char *text, size_t len)
{
	return on_value(walk, JSON_EVENT_OTHER, slice_make(text, len));
}

static int on_string(void *walk, const unsigned char *text, size_t len)
{
	return on_value(walk, JSON_EVENT_STRING, slice_make(text, len));
}

static int on_key(void *context, const unsigned char *text, size_t len)
{
	struct json_walk *walk = context;

	start_step(walk);
	buf_append_slice(&walk->path, trim_blanks(slice_make(text, len < KEY_MAX ? len : KEY_MAX)));
	note_progress(walk);
	return 1;
}

static int open_container(struct json_walk *walk, bool is_array)
{
	struct json_event event = { JSON_EVENT_OPEN, .is_array = is_array };

	if (walk->depth == walk->limits.depth) {
		error_fill(walk->err, 0, "the JSON is nested more than %zu deep, the limit", walk->limits.depth);
		return 0;
	}
	start_value(walk);
	if (array_reserve(&walk->open, &walk->capacity, walk->depth + 1, sizeof(*walk->open), walk->err) < 0 ||
	    !announce(walk, &event))
		return 0;
	walk->open[walk->depth++] = (struct container){
		.is_array = is_array,
		.is_row = is_array && event.is_element,
		.in_list = is_array || event.in_list,
		.path_len = walk->path.len,
	};
	return 1;
}

static int on_object(void *walk)
{
	return open_container(walk, false);
}

static int on_array(void *walk)
{
	return open_container(walk, true);
}

static int on_close(void *context)
{
	struct json_walk *walk = context;
	const struct container *closed = &walk->open[--walk->depth];

	walk->path.len = closed->path_len;
	return announce(walk, &(struct json_event){ JSON_EVENT_CLOSE, .is_array = closed->is_array,
						    .is_empty = !closed->members });
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

int json_walk_create(json_listener *listen, void *context, struct json_limits limits, uint64_t *line,
		     struct json_walk **walk_r, struct error *err)
{
	struct json_walk *walk = calloc(1, sizeof(*walk));

	if (!walk || !(walk->parser = yajl_alloc(&callbacks, NULL, walk))) {
		free(walk);
		return error_no_memory(err);
	}
	yajl_config(walk->parser, yajl_allow_multiple_values, 1);
	yajl_config(walk->parser, yajl_allow_comments, 1);
	/* Records come undecoded. */
	yajl_config(walk->parser, yajl_dont_validate_strings, 1);
	walk->limits = limits;
	walk->listen = listen;
	walk->context = context;
	walk->line = line;
	*walk_r = walk;
	return 0;
}

void json_walk_destroy(struct json_walk **walk)
{
	if (!*walk)
		return;
	yajl_free((*walk)->parser);
	buf_free(&(*walk)->path);
	free((*walk)->open);
	free(*walk);
	*walk = NULL;
}

static int explain_failure(struct json_walk *walk, struct error *err)
{
	unsigned char *cause = yajl_get_error(walk->parser, 0, NULL, 0);
	struct slice text = slice_trim(slice_of((const char *)cause));

	count_lines_to(walk, yajl_get_bytes_consumed(walk->parser));
	text.len -= text.len && text.data[text.len - 1] == '.';
	error_fill(err, 0, "the JSON is broken or cut short (%.*s); mend it or fetch it again", SLICE_ARGS(text));
	yajl_free_error(walk->parser, cause);
	return -1;
}

static int parse(struct json_walk *walk, struct slice text, struct error *err)
{
	walk->piece = text;
	walk->counted = 0;
	walk->err = err;

	yajl_status status = yajl_parse(walk->parser, (const unsigned char *)text.data, text.len);

	if (status != yajl_status_ok)
		return status == yajl_status_client_canceled ? -1 : explain_failure(walk, err);
	/* yajl holds an unfinished token in memory, however long. */
	walk->quiet += text.len - walk->counted;
	if (walk->quiet > walk->limits.value)
		return refuse_long_value(walk, err);
	count_lines_to(walk, text.len);
	walk->piece = slice_of("");
	return 0;
}

void json_walk_offer_lines(struct json_walk *walk, json_line_taker *take)
{
	walk->take_line = take;
}

/* Returns 1 if it took a line off the text, 0 or -1. */
static int offer_line(struct json_walk *walk, struct slice *text, struct error *err)
{
	struct json_member members[FLAT_MEMBERS_MAX];
	struct slice rest = slice_make(text->data, smaller(text->len, walk->limits.value));
	size_t count = json_take_flat_line(&rest, members, FLAT_MEMBERS_MAX);
	int taken = count ? walk->take_line(walk->context, members, count, err) : 0;

	if (taken > 0) {
		*text = slice_skip(*text, (size_t)(rest.data - text->data));
		++*walk->line;
	}
	return taken;
}

int json_walk_feed(struct json_walk *walk, struct slice text, struct error *err)
{
	/* A byte-order mark or other padding may stand before the first value. */
	for (size_t blank; !walk->started && (blank = blank_length(text)); text = slice_skip(text, blank))
		*walk->line += text.data[0] == '\n';
	walk->started |= text.len > 0;
	while (text.len && walk->take_line) {
		int taken = walk->between_lines ? offer_line(walk, &text, err) : 0;
		size_t len = taken ? 0 : smaller(before_first(text, '\n').len + 1, text.len);

		if (taken < 0 || (len && parse(walk, slice_make(text.data, len), err) < 0))
			return -1;
		walk->between_lines = taken || (len && !walk->depth && walk->quiet == 1 && text.data[len - 1] == '\n');
		text = slice_skip(text, len);
	}
	return text.len ? parse(walk, text, err) : 0;
}

int json_walk_finish(struct json_walk *walk, struct error *err)
{
	/* After a whole value yajl overlooks an unfinished string, but not the line end that breaks it. */
	if (walk->started && json_walk_feed(walk, slice_of("\n"), err) < 0)
		return -1;
	*walk->line -= walk->started;
	if (walk->depth)
		return error_set(err, "the JSON is cut short: an array or object is never closed; fetch it again");
	return 0;
}
