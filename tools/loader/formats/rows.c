#include "tools/loader/formats/rows.h"

#include <stdlib.h>

#include "base/words.h"
#include "tools/loader/content/columns.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/formats/value_counts.h"
#include "tools/loader/formats/where.h"

/* Past the first, only keys that matter are added. */
#define PLAIN_KEYS_MAX 256
#define KEYS_MAX 1024

struct row_column {
	char name[COLUMN_NAME_MAX + 1];
	size_t name_len;
	uint64_t conditions;
	bool is_local, holds_entries, names_opposite;
	struct value_counts counts;
};

/* A cell of the row being judged. */
struct judged {
	struct counted_value *value, spare;
};

struct rows {
	const struct feed_options *options;
	const char *noun, *entries;
	bool any_indicator;
	struct row_column *columns;
	size_t count, capacity, last_found;
	uint64_t conditions, met_by_nothing; /* those that have a column; those that an empty cell meets */
	struct judged judged[KEYS_MAX];
	/* The rows taken; those of them that --where took for a plain "block"; those with such a cell at all. */
	uint64_t taken, vouched, blocked;
	bool any_wanted, any_unwanted; /* by --where */
	struct buf joined;
};

int rows_create(const struct feed_options *options, const char *noun, const char *entries, struct rows **rows_r,
		struct error *err)
{
	struct rows *rows = calloc(1, sizeof(*rows));

	if (!rows)
		return error_no_memory(err);
	rows->options = options;
	rows->noun = noun;
	rows->entries = entries;
	rows->any_indicator = names_any_indicator(slice_of(entries));
	for (size_t i = 0; i < options->where_count; i++)
		rows->met_by_nothing |= (uint64_t)where_meets(options, UINT64_C(1) << i, slice_of("")) << i;
	*rows_r = rows;
	return 0;
}

void rows_destroy(struct rows **rows)
{
	if (!*rows)
		return;
	free((*rows)->columns);
	buf_free(&(*rows)->joined);
	free(*rows);
	*rows = NULL;
}

static bool matters(const struct row_column *column)
{
	return column->conditions || column->is_local || column->counts.sense > COLUMN_NAMELESS;
}

bool rows_column_matters(const struct rows *rows, size_t column)
{
	return matters(&rows->columns[column]);
}

bool rows_column_names_opposite(const struct rows *rows, size_t column)
{
	return rows->columns[column].names_opposite;
}

/* Fills in the place after the last column, which the caller may then count. */
static int prepare_column(struct rows *rows, struct slice name, size_t number, struct error *err)
{
	const char *local = rows->options->local_column;

	if (array_reserve(&rows->columns, &rows->capacity, rows->count + 1, sizeof(*rows->columns), err) < 0)
		return -1;
	struct row_column *column = &rows->columns[rows->count];

	*column = (struct row_column){
		.name_len = smaller(name.len, COLUMN_NAME_MAX),
		.conditions = where_about(rows->options, name, number),
		.is_local = local && column_answers_to(name, number, slice_of(local)),
		.holds_entries = slice_is_word(name, rows->entries),
		.names_opposite = list_is_opposite(list_named_in(name), rows->options->allows),
	};
	slice_copy(name, column->name, sizeof(column->name));
	if (!column->holds_entries && !column->is_local)
		column->counts.sense = column_sense(name);
	rows->conditions |= column->conditions;
	return 0;
}

int rows_add_column(struct rows *rows, struct slice name, struct error *err)
{
	if (prepare_column(rows, name, rows->count + 1, err) < 0)
		return -1;
	rows->count++;
	return 0;
}

int rows_find_key(struct rows *rows, struct slice path, size_t *column_r, struct error *err)
{
	path.len = smaller(path.len, COLUMN_NAME_MAX);
	/* Records mostly have their keys in one order. */
	for (size_t i = 0, at = rows->last_found; i < rows->count; i++) {
		at = at + 1 < rows->count ? at + 1 : 0;
		if (slice_equal(path, slice_make(rows->columns[at].name, rows->columns[at].name_len))) {
			*column_r = rows->last_found = at;
			return 0;
		}
	}
	*column_r = NO_COLUMN;
	if (prepare_column(rows, path, 0, err) < 0)
		return -1;
	if (rows->count < (matters(&rows->columns[rows->count]) || rows->columns[rows->count].names_opposite
				   ? KEYS_MAX
				   : PLAIN_KEYS_MAX))
		*column_r = rows->last_found = rows->count++;
	return 0;
}

static int refuse_name(const struct rows *rows, struct slice name, const char *option, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };

	for (size_t i = 0; i < rows->count; i++)
		buf_printf(&names, "%s\"%s\"", i ? ", " : "", rows->columns[i].name);
	error_fill(err, 0, "there is no %s \"%.*s\" for %s", rows->noun, SLICE_ARGS(name), option);
	return names.len ? error_hint(err, "the %ss are %s", rows->noun, buf_string(&names)) : -1;
}

int rows_check_columns(const struct rows *rows, struct error *err)
{
	const struct feed_options *options = rows->options;
	bool lacks_local = options->local_column;

	for (size_t i = 0; i < options->where_count; i++)
		if (!(rows->conditions >> i & 1))
			return refuse_name(rows, where_column(options->where[i]), "--where", err);
	for (size_t i = 0; i < rows->count; i++)
		lacks_local &= !rows->columns[i].is_local;
	return lacks_local ? refuse_name(rows, slice_of(options->local_column), "--column", err) : 0;
}

static void look_at(struct rows *rows, struct row_cell cell, struct judged *judged)
{
	struct row_column *column = &rows->columns[cell.column];
	enum column_sense sense = column->counts.sense;
	bool is_new;
	struct counted_value *value = judged->value =
		value_counts_find(&column->counts, cell.value, &judged->spare, &is_new);

	if (!is_new)
		return;
	value->meets = column->conditions && where_meets(rows->options, column->conditions, cell.value);
	value->no_sender = (sense == COLUMN_TYPE || (sense == COLUMN_NAMELESS && value != &judged->spare)) &&
			   type_is_no_sender(cell.value, rows->any_indicator && sense == COLUMN_TYPE);
}

static bool is_silent(const struct rows *rows, size_t column)
{
	return rows->columns[column].holds_entries && !rows->columns[column].conditions;
}

/* A nameless number is a weight only right after the entry, as in a map of rspamd's. */
static bool is_weight(const struct rows *rows, size_t column)
{
	enum column_sense sense = rows->columns[column].counts.sense;

	return sense == COLUMN_WEIGHT ||
	       (sense == COLUMN_NAMELESS && column && rows->columns[column - 1].holds_entries);
}

/* Whoever names a column in --where has said what its values mean. */
static void rule_on(const struct rows *rows, struct row_cell cell, const struct counted_value *value,
		    struct row_decision *decision)
{
	const struct feed_options *options = rows->options;
	const struct row_column *column = &rows->columns[cell.column];

	if (column->is_local)
		decision->local = cell.value;
	if (column->conditions || column->is_local || decision->shields)
		return;
	if (list_is_opposite(value->names, options->allows)) {
		decision->skipped =
			options->allows ? "the row says that it is blocked" : "the row says that it is allowed";
		decision->shields = true;
	} else if (value->no_sender) {
		decision->skipped = "its type is not a sender or a domain";
	} else if (!options->allows && is_weight(rows, cell.column) && is_negative_weight(cell.value)) {
		decision->skipped = NEGATIVE_WEIGHT;
	}
}

static void count_cell(struct value_counts *counts, struct judged *judged, bool votes, uint64_t entries, uint64_t line)
{
	enum vote vote = judged->value->vote;

	if (judged->value != &judged->spare)
		judged->value->rows += entries;
	else if (vote != VOTE_EMPTY)
		counts->other_rows += entries;
	if (!votes)
		return;
	if (!counts->votes[vote])
		counts->first_line[vote] = line;
	counts->votes[vote] += entries;
}

/* One plain "block" outweighs a lesser reason that is missing. If --where chose it, only a switch still counts. */
static bool is_outweighed(enum column_sense sense, bool vouched, bool blocked)
{
	return sense == COLUMN_SUSPECTS ? blocked : vouched && sense != COLUMN_ENABLES && sense != COLUMN_DISABLES;
}

static void count_row(struct rows *rows, const struct row_cell *cells, size_t count, uint64_t entries, uint64_t line)
{
	enum vote wanted = rows->options->allows ? VOTE_SPARE : VOTE_BLOCK;
	bool vouched = false, blocked = false;

	for (size_t i = 0; i < count; i++) {
		const struct row_column *column = &rows->columns[cells[i].column];
		enum column_sense sense = column->counts.sense;

		if (!rows->judged[i].value || rows->judged[i].value->vote != wanted)
			continue;
		vouched |= column->conditions && sense != COLUMN_TYPE && sense != COLUMN_UNKNOWN;
		blocked |= vouched || sense == COLUMN_BLOCKS || sense == COLUMN_STATUS;
	}
	rows->taken += entries;
	rows->vouched += vouched ? entries : 0;
	rows->blocked += blocked ? entries : 0;
	for (size_t i = 0; i < count; i++) {
		struct value_counts *counts = &rows->columns[cells[i].column].counts;

		if (rows->judged[i].value)
			count_cell(counts, &rows->judged[i], !is_outweighed(counts->sense, vouched, blocked), entries,
				   line);
	}
}

struct row_decision rows_judge(struct rows *rows, const struct row_cell *cells, size_t count, uint64_t entries,
			       uint64_t line)
{
	struct row_decision decision = { .local = slice_of("") };
	uint64_t met = 0, present = 0;

	count = smaller(count, KEYS_MAX);
	for (size_t i = 0; i < count; i++) {
		uint64_t conditions = rows->columns[cells[i].column].conditions;

		rows->judged[i].value = NULL;
		if (is_silent(rows, cells[i].column))
			continue;
		look_at(rows, cells[i], &rows->judged[i]);
		rule_on(rows, cells[i], rows->judged[i].value, &decision);
		present |= conditions;
		met |= rows->judged[i].value->meets ? conditions : 0;
	}
	met |= rows->met_by_nothing & ~present;
	decision.unwanted = (size_t)__builtin_popcountll(met) < rows->options->where_count;
	rows->any_wanted |= !decision.unwanted;
	rows->any_unwanted |= decision.unwanted;
	if (entries && !decision.unwanted && !decision.skipped)
		count_row(rows, cells, count, entries, line);
	return decision;
}

int rows_judge_late(struct rows *rows, struct row_cell cell, uint64_t entries, struct sink *sink)
{
	struct row_column *column = &rows->columns[cell.column];
	struct row_decision decision = { 0 };
	struct judged judged;

	look_at(rows, cell, &judged);
	rule_on(rows, cell, judged.value, &decision);
	if (column->conditions || column->is_local || (decision.skipped && !rows->options->all_rows))
		return error_set(sink->err,
				 "the key \"%s\" says \"%.*s\" only after the entries that it is about; "
				 "pick out those to list, as `jq` can",
				 column->name, (int)smaller(cell.value.len, COUNTED_VALUE_MAX), cell.value.data);
	count_cell(&column->counts, &judged, true, entries, sink->line);
	return 0;
}

static int join(struct rows *rows, struct slice local, struct slice *text, struct error *err)
{
	take_prefix(text, "@");
	local.len -= local.data[local.len - 1] == '@';
	buf_clear(&rows->joined);
	buf_append_slice(&rows->joined, local);
	buf_append_char(&rows->joined, '@');
	buf_append_slice(&rows->joined, *text);
	*text = buf_slice(&rows->joined);
	return buf_check(&rows->joined, err);
}

int rows_emit(struct rows *rows, const struct row_decision *decision, struct slice text, struct slice shown,
	      struct sink *sink)
{
	bool joins = rows->options->local_column;

	if (decision->unwanted)
		return 0;
	if (joins && (is_filler(text) || !decision->local.len || slice_is_word(decision->local, "@")))
		return sink_skip(sink, shown, "it has only half of an address");
	if (joins && join(rows, decision->local, &text, sink->err) < 0)
		return -1;
	if (decision->shields)
		return sink_shield(sink, entries_summarise(text).first, shown, decision->skipped);
	if (decision->skipped)
		return sink_skip(sink, shown, decision->skipped);
	return joins ? sink_entry(sink, text, KEY_LISTED) : entries_emit(text, KEY_LISTED, sink);
}

static int refuse_conditions(const struct rows *rows, struct sink *sink)
{
	sink->line = 1;
	error_fill(sink->err, 0, "no row meets --where, so it lists nothing");
	for (const struct row_column *column = rows->columns; column < rows->columns + rows->count; column++)
		if (column->conditions)
			value_counts_hint(&column->counts, column->name, sink->err);
	return -1;
}

int rows_finish(const struct rows *rows, struct sink *sink)
{
	bool allows = rows->options->allows;

	if (rows->any_unwanted && !rows->any_wanted && rows->options->is_sole_input && !rows->options->force)
		return refuse_conditions(rows, sink);
	for (size_t i = 0; i < rows->count && !rows->options->all_rows; i++) {
		const struct row_column *column = &rows->columns[i];
		enum column_sense sense = column->counts.sense;
		uint64_t outweighed = is_outweighed(sense, true, false)   ? rows->vouched
				      : is_outweighed(sense, false, true) ? rows->blocked
									  : 0;

		if (column->conditions || column->is_local ||
		    !value_counts_leave_doubt(&column->counts, rows->taken - outweighed, allows))
			continue;
		uint64_t line =
			value_counts_explain(&column->counts, rows->taken, rows->noun, column->name, allows, sink->err);

		sink->line = line ? line : 1;
		return -1;
	}
	return 0;
}
