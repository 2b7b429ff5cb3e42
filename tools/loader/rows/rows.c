#include "tools/loader/rows/rows.h"

#include <stdlib.h>

#include "base/words.h"
#include "blocklist/mail/range.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/rows/row_column.h"
#include "tools/loader/rows/where.h"

/* Past the first, only keys that their name or an option marks out are added. */
#define PLAIN_KEYS_MAX 256
#define KEYS_MAX 1024
#define MAY_BE_OBEYED (CELL_ACTION | CELL_NAMES_LIST | CELL_NO_SENDER | CELL_INDICATOR | CELL_IP | CELL_NEGATIVE)

/* A cell of the row being judged that is not free text. */
struct judged {
	struct row_column *column;
	struct counted_value *count;
	unsigned meaning;
	bool holds_back;
};

struct rows {
	const struct feed_options *options;
	const char *noun, *entries;
	char partner[COLUMN_NAME_MAX + 1];
	unsigned other_types; /* the meanings of a type that is no entry of this list */
	struct row_column *columns;
	size_t count, capacity, last_found;
	uint64_t conditions, met_by_nothing; /* those that have a column; those that an empty cell meets */
	uint64_t wanted, listed; /* rows that --where takes, and those of them that nothing holds back */
	bool any_wanted, any_unwanted;
	struct buf joined;
	struct judged judged[KEYS_MAX];
};

int rows_create(const struct feed_options *options, const char *noun, const char *entries, const char *range_end,
		struct rows **rows_r, struct error *err)
{
	struct rows *rows = calloc(1, sizeof(*rows));

	if (!rows)
		return error_no_memory(err);
	rows->options = options;
	rows->noun = noun;
	rows->entries = entries;
	rows->other_types = CELL_NO_SENDER;
	slice_copy(slice_of(options->partner_column ? options->partner_column : range_end), rows->partner,
		   sizeof(rows->partner));
	/* Beside a column such as "email", the type `url` only describes. */
	if (names_any_indicator(slice_of(entries)))
		rows->other_types |= CELL_INDICATOR | (role_is(options->roles, TRAIT_IP) ? 0 : CELL_IP);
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

bool rows_column_matters(const struct rows *rows, size_t column)
{
	return row_column_matters(&rows->columns[column]);
}

bool rows_column_names_opposite(const struct rows *rows, size_t column)
{
	return rows->columns[column].names_opposite;
}

/* Fills in the place after the last column, which the caller may then count. */
static int prepare_column(struct rows *rows, struct slice name, size_t number, struct error *err)
{
	if (array_reserve(&rows->columns, &rows->capacity, rows->count + 1, sizeof(*rows->columns), err) < 0)
		return -1;
	struct row_column *column = &rows->columns[rows->count];

	*column = (struct row_column){
		.name_len = smaller(name.len, COLUMN_NAME_MAX),
		.conditions = where_about(rows->options, name, number),
		.is_nameless = is_number(after_last(name, '.')),
		.is_partner = *rows->partner && column_answers_to(name, number, slice_of(rows->partner)),
		.holds_entries = slice_is_word(name, rows->entries),
		.names_opposite = list_is_opposite(list_named_in(name), rows->options->allows),
	};
	slice_copy(name, column->name, sizeof(column->name));
	/* A nameless number is a score only right after the entry, as in a map of rspamd's. */
	if (column->is_nameless && rows->count && column[-1].holds_entries)
		column->meaning = COLUMN_SCORE;
	else if (!column->holds_entries)
		column->meaning = column_meaning(name);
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
	const struct row_column *column = &rows->columns[rows->count];

	if (rows->count < (column->meaning || column->conditions || column->is_partner || column->names_opposite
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
	bool lacks_partner = options->partner_column;

	for (size_t i = 0; i < options->where_count; i++)
		if (!(rows->conditions >> i & 1))
			return refuse_name(rows, where_column(options->where[i]), "--where", err);
	for (size_t i = 0; i < rows->count; i++)
		lacks_partner &= !rows->columns[i].is_partner;
	return lacks_partner ? refuse_name(rows, slice_of(options->partner_column), "--column", err) : 0;
}

void rows_preview(struct rows *rows, struct row_cell cell)
{
	if (rows_column_matters(rows, cell.column))
		row_column_look_at(&rows->columns[cell.column], rows->options, cell.value, true);
}

/* Returns whether the cell holds its entry back. Whoever names a column in --where has said what its values mean. */
static bool obey(const struct rows *rows, const struct row_column *column, struct slice cell, unsigned meaning,
		 struct row_decision *decision)
{
	bool allows = rows->options->allows, words = row_column_holds_words(column);
	/* Under a header, OK is a state unless there is a REJECT beside it. */
	bool is_action =
		(column->meaning & COLUMN_ACTIONS) ||
		(words && (meaning & CELL_ACTION) && (column->seen & (column->is_nameless ? CELL_VERB : CELL_REJECT)));
	enum map_action action = is_action ? map_action_parse(cell) : MAP_UNKNOWN;

	if (column->is_partner)
		decision->partner = cell;
	if (action != MAP_UNKNOWN)
		return map_action_state(decision->action = action, allows) != KEY_LISTED;
	if (column->conditions || column->is_partner || decision->shields)
		return false;
	if (words && (meaning & CELL_NAMES_LIST) && (meaning & (allows ? CELL_BLOCKED : CELL_SPARED)) &&
	    !((meaning & CELL_PHRASE) && (column->meaning & COLUMN_STATES))) {
		decision->skipped = allows ? "the row says that it is blocked" : "the row says that it is allowed";
		decision->shields = true;
	} else if (words && (meaning & rows->other_types) && !(column->meaning & (COLUMN_EXACT | COLUMN_STATES))) {
		decision->skipped = "its type is not a sender or a domain";
	} else if (!allows && (meaning & CELL_NEGATIVE) && (column->meaning & COLUMN_SCORE)) {
		decision->skipped = NEGATIVE_WEIGHT;
	} else {
		return false;
	}
	return true;
}

static inline void count_cell(const struct judged *cell, uint64_t wanted, uint64_t listed, uint64_t line)
{
	struct row_column *column = cell->column;

	if (!cell->count->rows)
		cell->count->first_line = line;
	if (cell->holds_back && !column->obeyed_line)
		column->obeyed_line = line;
	cell->count->rows += wanted;
	column->filled += listed;
	column->some |= listed ? cell->meaning : 0;
	column->lacking |= listed ? ~cell->meaning : 0;
}

void rows_judge(struct rows *rows, const struct row_cell *cells, size_t count, uint64_t entries, uint64_t line,
		struct row_decision *decision_r)
{
	struct judged *end = rows->judged;
	uint64_t met = 0, present = 0;
	bool held_back = false;

	*decision_r = (struct row_decision){ 0 };
	for (const struct row_cell *cell = cells; cell < cells + smaller(count, KEYS_MAX); cell++) {
		struct row_column *column = &rows->columns[cell->column];

		if (!row_column_matters(column))
			continue;
		struct counted_value *value = row_column_look_at(column, rows->options, cell->value, entries);
		bool holds_back = ((value->meaning & MAY_BE_OBEYED) || column->is_partner ||
				   (column->meaning & COLUMN_ACTIONS)) &&
				  obey(rows, column, cell->value, value->meaning, decision_r);

		*end++ = (struct judged){ column, value, value->meaning, holds_back };
		held_back |= holds_back;
		present |= column->conditions;
		met |= value->meets ? column->conditions : 0;
	}
	met |= rows->met_by_nothing & ~present;
	decision_r->unwanted =
		rows->options->where_count && (size_t)__builtin_popcountll(met) < rows->options->where_count;
	rows->any_wanted |= !decision_r->unwanted;
	rows->any_unwanted |= decision_r->unwanted;

	uint64_t wanted = decision_r->unwanted ? 0 : entries,
		 listed = held_back && !rows->options->skips_no_row ? 0 : wanted;

	rows->wanted += wanted;
	rows->listed += listed;
	for (const struct judged *cell = rows->judged; wanted && cell < end; cell++)
		count_cell(cell, wanted, listed, line);
}

static bool takes_all(const struct rows *rows)
{
	return rows->options->all_rows || rows->options->force;
}

int rows_judge_late(struct rows *rows, struct row_cell cell, uint64_t entries, struct sink *sink)
{
	struct row_column *column = &rows->columns[cell.column];
	struct counted_value *value = row_column_look_at(column, rows->options, cell.value, true);

	if (column->conditions || column->is_partner ||
	    (!takes_all(rows) && obey(rows, column, cell.value, value->meaning, &(struct row_decision){ 0 })))
		return error_set(sink->err,
				 "the key \"%s\" says \"%.*s\" only after the entries that it is about; "
				 "pick out those to list, as `jq` can",
				 column->name, (int)smaller(cell.value.len, COUNTED_VALUE_MAX), cell.value.data);
	count_cell(&(struct judged){ column, value, value->meaning }, entries, entries, sink->line);
	return 0;
}

static int join(struct rows *rows, struct slice first, char sign, struct slice second, struct slice *text_r,
		struct error *err)
{
	first.len -= first.data[first.len - 1] == sign;
	second = slice_skip(second, second.data[0] == sign);
	buf_clear(&rows->joined);
	buf_printf(&rows->joined, "%.*s%c%.*s", SLICE_ARGS(first), sign, SLICE_ARGS(second));
	*text_r = buf_slice(&rows->joined);
	return buf_check(&rows->joined, err);
}

int rows_emit(struct rows *rows, const struct row_decision *decision, struct slice text, struct slice shown,
	      struct sink *sink)
{
	struct slice partner = decision->partner;
	bool is_address = rows->options->partner_is_local;
	bool is_range = !is_address && partner.len && !cell_is_empty(partner) && !has_char(text, '/');

	if (decision->unwanted)
		return 0;
	if (is_address && (is_filler(text) || !partner.len || slice_is_word(partner, "@")))
		return sink_skip(sink, shown, "it has only half of an address");
	if ((is_address && join(rows, partner, '@', text, &text, sink->err) < 0) ||
	    (is_range && join(rows, text, is_like_network(partner) && !is_netmask(partner) ? '-' : '/', partner, &text,
			      sink->err) < 0))
		return -1;
	if (decision->action != MAP_UNKNOWN &&
	    (!decision->skipped || map_action_state(decision->action, sink->allows) == KEY_EXCEPTED))
		return map_action_emit(decision->action, text, shown, sink);
	if (decision->shields)
		return sink_shield(sink, entries_summarise(text, sink->roles).first, shown, decision->skipped);
	if (decision->skipped)
		return sink_skip(sink, shown, decision->skipped);
	return is_address || is_range ? sink_entry(sink, text, KEY_LISTED) : entries_emit(text, KEY_LISTED, sink);
}

static int refuse_conditions(const struct rows *rows, struct sink *sink)
{
	AUTO(buf_free) struct buf hint = { 0 };

	for (const struct row_column *column = rows->columns; column < rows->columns + rows->count; column++) {
		for (size_t i = 0; column->conditions && i < column->value_count; i++) {
			if (!i)
				buf_printf(&hint, "; \"%s\" has such values as", column->name);
			buf_printf(&hint, "%s \"%.*s\"", i ? "," : "", column->values[i].len, column->values[i].text);
		}
	}
	sink->line = 1;
	return error_set(sink->err, "no row meets --where, so it lists nothing%s", buf_string(&hint));
}

int rows_finish(const struct rows *rows, struct sink *sink)
{
	const struct row_column *column =
		row_columns_find_doubt(rows->columns, rows->count, rows->options, rows->listed);

	if (rows->any_unwanted && !rows->any_wanted && rows->options->is_sole_input && !rows->options->force)
		return refuse_conditions(rows, sink);
	return column && !takes_all(rows)
		       ? row_column_refuse(column, rows->noun, rows->wanted, rows->options->allows, sink)
		       : 0;
}
