/*
 * JSON arrays, JSON Lines and objects that wrap them. Each value has a path, such as `data.email`, in which arrays
 * leave no trace; the entries are the values at one path. A row that is itself an array has numbers for keys.
 */
#include "base/words.h"
#include "tools/input/json_walk.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/vocabulary.h"
#include "tools/loader/formats/format.h"
#include "tools/loader/formats/json_records.h"
#include "tools/loader/formats/sample.h"
#include "tools/loader/rows/columns.h"

#define PATHS_MAX 256
#define LIMITS ((struct json_limits){ JSON_DEPTH_MAX, FEED_LINE_MAX })

struct json_state {
	struct parse *parse;
	struct json_walk *walk;

	/* The paths that the sample has, and whether each was inside an array. */
	struct column columns[PATHS_MAX];
	bool listed[PATHS_MAX];
	size_t column_count, records;

	char path[COLUMN_NAME_MAX + 1];
	size_t path_len;
	/* Values at the path, and records reported as lacking one; and that sum as each open container began. */
	uint64_t found, found_before[JSON_DEPTH_MAX + 1];
	uint64_t lacking;
	bool is_wrapped; /* the entries are in an array inside the one object of the file */
	struct json_records held;
};

static struct column *find_column(struct json_state *json, struct slice path)
{
	for (size_t i = 0; i < json->column_count; i++)
		if (slice_is_word(path, json->columns[i].name))
			return &json->columns[i];
	return NULL;
}

static int survey_event(void *context, const struct json_event *event, struct error *err)
{
	struct json_state *json = context;
	struct column *column = find_column(json, event->path);
	struct slice value = event->text;
	unsigned roles = json->parse->options->roles;

	json->records += event->kind == JSON_EVENT_OPEN && event->depth == 0;
	if (event->key.len && shape_of(event->key) == SHAPE_ADDRESS && !json->parse->options->column)
		return error_set(err, "this JSON has addresses as its keys; give them as an array, as `jq keys` does");
	/* The prefix of a network may be a number. */
	if (event->kind != JSON_EVENT_STRING &&
	    !(event->kind == JSON_EVENT_OTHER && role_is(roles, TRAIT_IP) && is_number(value)))
		return 0;
	if (!column && json->column_count < PATHS_MAX && event->path.len <= COLUMN_NAME_MAX) {
		json->listed[json->column_count] = event->in_list;
		column = &json->columns[json->column_count++];
		slice_copy(event->path, column->name, sizeof(column->name));
		column->names_opposite = list_is_opposite(list_named_in(event->path), json->parse->options->allows);
	}
	if (column)
		column_count_value(column, value, slice_of(""), roles);
	return 0;
}

static int preview_event(void *context, const struct json_event *event, struct error *err)
{
	struct json_state *json = context;
	size_t column;

	if (event->kind != JSON_EVENT_STRING && event->kind != JSON_EVENT_OTHER)
		return 0;
	if (rows_find_key(json->held.rows, event->path, &column, err) < 0)
		return -1;
	if (column != NO_COLUMN)
		rows_preview(json->held.rows, (struct row_cell){ column, trim_blanks(event->text) });
	return 0;
}

static int walk_sample(struct json_state *json, json_listener *listen, struct slice sample)
{
	struct sink *sink = &json->parse->sink;

	if (json_walk_create(listen, json, LIMITS, &sink->line, &json->walk, sink->err) < 0 ||
	    json_walk_feed(json->walk, sample, sink->err) < 0)
		return -1;
	json_walk_destroy(&json->walk);
	sink->line = json->parse->first_line;
	return 0;
}

/* In {"contact": ..., "emails": [...]} what stands beside the array describes the feed, and is not part of it. */
static void forget_wrapper(struct json_state *json)
{
	bool wraps = false;

	for (size_t i = 0; i < json->column_count; i++)
		wraps |= json->listed[i] && column_shape(&json->columns[i]) != SHAPE_NONE;
	for (size_t i = 0; wraps && json->records == 1 && i < json->column_count; i++)
		if (!json->listed[i] && !names_entries(slice_of(json->columns[i].name)))
			memset(json->columns[i].shaped, 0, sizeof(json->columns[i].shaped));
}

/* What they hold is excepted, so they are no rivals. Returns whether one holds entries. */
static bool forget_opposite_lists(struct json_state *json)
{
	size_t kept = 0;
	bool any = false;

	for (size_t i = 0; i < json->column_count; i++) {
		if (json->columns[i].names_opposite) {
			any |= column_shape(&json->columns[i]) != SHAPE_NONE;
			continue;
		}
		json->listed[kept] = json->listed[i];
		json->columns[kept++] = json->columns[i];
	}
	json->column_count = kept;
	return any;
}

/* `email` will do for `data.email`, if no other path ends so. */
static void resolve_path(struct json_state *json, const char *wanted)
{
	size_t len = strlen(wanted), matches = 0;

	for (size_t i = 0; !find_column(json, slice_of(wanted)) && i < json->column_count; i++) {
		struct slice name = slice_of(json->columns[i].name);

		if (name.len > len && name.data[name.len - len - 1] == '.' &&
		    slice_is_word(slice_skip(name, name.len - len), wanted) && matches++ == 0)
			slice_copy(name, json->path, sizeof(json->path));
	}
	if (matches != 1)
		slice_copy(slice_of(wanted), json->path, sizeof(json->path));
}

/* A server's {"error": "quota", "contact": "help@example.com"} must not replace a list. */
static bool is_lone_contact(const struct json_state *json, size_t column)
{
	struct slice name = slice_of(json->columns[column].name);

	return json->records == 1 && !json->listed[column] && name.len && !names_entries(name) &&
	       !names_role(name, json->parse->sink.roles);
}

static int choose_path(struct json_state *json, struct error *err)
{
	size_t chosen;

	if (json->parse->options->column) {
		resolve_path(json, json->parse->options->column);
		return 0;
	}
	forget_wrapper(json);
	bool has_opposite = forget_opposite_lists(json);
	int found = columns_choose(json->columns, json->column_count, "key", json->parse->options->roles, &chosen, err);

	if (found > 0)
		memcpy(json->path, json->columns[chosen].name, sizeof(json->path));
	if (found > 0 && json->column_count > 1 && is_lone_contact(json, chosen))
		return error_set(err,
				 "this JSON is no list, but one object with the key \"%s\"; "
				 "if that is the entry to list, name it with --column",
				 json->path);
	if (found || has_opposite || !json->column_count || find_column(json, slice_of("")))
		return found < 0 ? -1 : 0;
	error_fill(err, 0, "no key of this JSON %s", holds_no_entries(json->parse->options->roles));
	columns_hint(json->columns, json->column_count, "key", err);
	return -1;
}

static inline bool is_path(const struct json_state *json, struct slice path)
{
	return path.len == json->path_len &&
	       (memcmp(path.data, json->path, path.len) == 0 || slice_is_word(path, json->path));
}

static bool leads_to_entries(const struct json_state *json, struct slice path)
{
	size_t len = json->path_len;

	return !path.len ||
	       (path.len < len && json->path[path.len] == '.' && same_name(path, slice_make(json->path, path.len)));
}

/* A second list may start after the sample. */
static int check_other_value(struct json_state *json, const struct json_event *event, struct error *err)
{
	if (json->parse->options->column)
		return 0;
	if (!event->in_list || !(event->is_element || has_char(event->text, '@')))
		return 0;
	if (find_column(json, event->path) || entries_shape(event->text, json->parse->sink.roles) == SHAPE_NONE)
		return 0;
	return error_set(err,
			 "several keys hold addresses or other entries (\"%s\", \"%.*s\"); choose one with --column",
			 json->path, SLICE_ARGS(event->path));
}

/* In a record of the opposite list, other keys may name who added it. */
static bool is_excepted(const struct json_state *json, const struct json_event *event)
{
	struct slice key = after_last(event->path, '.');

	return !json->parse->options->column && entries_shape(event->text, json->parse->sink.roles) != SHAPE_NONE &&
	       (event->is_element || names_role(key, json->parse->sink.roles) || names_entries(key) ||
		names_any_indicator(key) || list_named(key) != LIST_UNNAMED);
}

/* {"status": "ok", "blocked": 120, "data": [...]} speaks of the reply, not of the entries. */
static bool describes_reply(const struct json_state *json, const struct json_event *event)
{
	return json->is_wrapped && !event->in_list && !json->parse->options->where_count &&
	       (slice_is_word(event->text, "ok") || (is_number(event->text) && !slice_is_word(event->path, "enabled")));
}

static int read_other_value(struct json_state *json, const struct json_event *event, struct error *err)
{
	bool is_string = event->kind == JSON_EVENT_STRING;
	size_t column;

	if (rows_find_key(json->held.rows, event->path, &column, err) < 0)
		return -1;
	bool is_opposite = column != NO_COLUMN && rows_column_names_opposite(json->held.rows, column);

	if (is_opposite && is_string && is_excepted(json, event)) {
		json->found++;
		return entries_emit(event->text, KEY_EXCEPTED, &json->parse->sink);
	}
	if (is_string && !is_opposite && check_other_value(json, event, err) < 0)
		return -1;
	return describes_reply(json, event) ? 0 : json_records_note(&json->held, event, column);
}

static int read_value(struct json_state *json, const struct json_event *event, struct error *err)
{
	struct json_records *held = &json->held;
	size_t column = NO_COLUMN;

	if (json->parse->options->where_count && !event->is_element &&
	    (rows_find_key(held->rows, event->path, &column, err) < 0 || json_records_note(held, event, column) < 0))
		return -1;
	if (event->kind != JSON_EVENT_STRING)
		return json_records_hold(held, event->text, "it is not a string");
	if (!trim_blanks(event->text).len)
		return event->is_element ? 0 : json_records_hold(held, slice_of(json->path), "the key is empty");
	return json_records_hold(held, trim_blanks(event->text), NULL);
}

static int close_container(struct json_state *json, const struct json_event *event, bool at_path)
{
	if (json->found == json->found_before[event->depth] && !event->is_empty &&
	    (event->is_element || event->depth == 0) && (at_path || leads_to_entries(json, event->path))) {
		json->found++;
		json->lacking++;
		if (json_records_hold(&json->held, slice_of(json->path), "the record has no such key") < 0)
			return -1;
	}
	return json_records_close(&json->held, event);
}

static int read_event(void *context, const struct json_event *event, struct error *err)
{
	struct json_state *json = context;
	struct sink *sink = &json->parse->sink;
	bool at_path = is_path(json, event->path);

	switch (event->kind) {
	case JSON_EVENT_OPEN:
		json->found_before[event->depth] = json->found;
		json->found += at_path && event->is_array;
		json_records_open(&json->held, event);
		return 0;
	case JSON_EVENT_CLOSE:
		return close_container(json, event, at_path);
	case JSON_EVENT_STRING:
	case JSON_EVENT_OTHER:
		break;
	}
	if (!at_path && event->is_element && leads_to_entries(json, event->path))
		return sink_skip(sink, event->text, "it stands where a record should");
	if (!at_path)
		return read_other_value(json, event, err);
	json->found++;
	if (read_value(json, event, err) < 0)
		return -1;
	return event->depth ? 0 : json_records_flush(&json->held);
}

/* The fast twin of read_event(), for a record that has one entry and nothing of the opposite kind of list. */
static int read_flat_record(void *context, const struct json_member *members, size_t count, struct error *err)
{
	struct json_state *json = context;
	const struct feed_options *options = json->parse->options;
	struct rows *rows = json->held.rows;
	struct sink *sink = &json->parse->sink;
	struct row_cell *cell = json->held.cells;
	struct slice entry = { 0 };

	for (const struct json_member *member = members; member < members + count; member++) {
		struct slice key = trim_blanks(member->key);
		bool at_path = is_path(json, key);

		if (at_path && (entry.len || !member->is_string || !(entry = trim_blanks(member->value)).len))
			return 0;
		if (at_path && !options->where_count)
			continue;
		if (rows_find_key(rows, key, &cell->column, err) < 0)
			return -1;
		if (cell->column == NO_COLUMN || rows_column_names_opposite(rows, cell->column))
			return 0;
		cell++->value = json_cell_value(member->value, member->is_string);
	}
	if (!entry.len)
		return 0;
	struct row_decision decision;

	rows_judge(rows, json->held.cells, cell - json->held.cells, 1, sink->line, &decision);
	json->found++;
	return rows_emit(rows, &decision, entry, entry, sink) < 0 ? -1 : 1;
}

/* "[Blocked senders]" and "[2026-05-03]" are titles. */
static bool starts_json(struct slice line)
{
	struct slice inside = trim_blanks(slice_skip(line, 1));

	if (line.data[0] != '[' && line.data[0] != '{')
		return false;
	return !inside.len || has_char(slice_of("\"'[]{}"), inside.data[0]) || has_char(inside, '"');
}

static bool find_start(struct parse *parse, struct slice *sample)
{
	struct slice rest = *sample, line;
	size_t titles = 0;

	for (uint64_t number = 1; titles <= TITLE_LINES_MAX && take_line(&rest, &line); number++) {
		line = trim_blanks(line);
		if (line.len && starts_json(line)) {
			parse->first_line = number;
			*sample = slice_skip(*sample, line.data - sample->data);
			return true;
		}
		if (starts_comment(line) || is_filler(line))
			continue;
		if (!reads_as_title(line) || has_char(line, '"'))
			break;
		titles++;
	}
	return false;
}

static int json_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct json_state *json = parse->state;
	struct sink *sink = &parse->sink;

	if ((parse->is_spreadsheet || !find_start(parse, &sample)) && !chosen)
		return 0;
	json->parse = parse;
	sink->line = parse->first_line;
	if (walk_sample(json, survey_event, sample) < 0 || choose_path(json, sink->err) < 0)
		return -1;
	const struct column *column = find_column(json, slice_of(json->path));
	const char *range_end = column ? columns_find_range_end(json->columns, json->column_count, column) : NULL;

	if (rows_create(parse->options, "key", json->path, range_end, &json->held.rows, sink->err) < 0 ||
	    walk_sample(json, preview_event, sample) < 0)
		return -1;
	json->is_wrapped = json->records == 1 && column && json->listed[column - json->columns];
	json->held.sink = sink;
	json->path_len = strlen(json->path);
	if (json_walk_create(read_event, json, LIMITS, &sink->line, &json->walk, sink->err) < 0)
		return -1;
	if (json->records > 1)
		json_walk_offer_lines(json->walk, read_flat_record);
	return 1;
}

static int json_bytes(struct parse *parse, struct slice text)
{
	return json_walk_feed(((struct json_state *)parse->state)->walk, text, parse->sink.err);
}

static int json_finish(struct parse *parse)
{
	struct json_state *json = parse->state;
	struct error *err = parse->sink.err;

	if (json_walk_finish(json->walk, err) < 0)
		return -1;
	if (!json->found)
		return 0;
	if (!parse->options->column || json->found > json->lacking)
		return rows_check_columns(json->held.rows, err) < 0 ? -1 : rows_finish(json->held.rows, &parse->sink);
	error_fill(err, 0, "no record has the key \"%s\" that --column names", json->path);
	columns_hint(json->columns, json->column_count, "key", err);
	return -1;
}

static void json_close(struct parse *parse)
{
	struct json_state *json = parse->state;

	json_walk_destroy(&json->walk);
	json_records_free(&json->held);
}

const struct format format_json = {
	sizeof(struct json_state), json_open,           .bytes = json_bytes,
	.finish = json_finish,     .close = json_close, .has_columns = true,
};
