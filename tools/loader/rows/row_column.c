#include "tools/loader/rows/row_column.h"

#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "tools/loader/rows/where.h"

/* The last places are for words that have a meaning, since a stop must show those. */
#define COUNTED_TEXTS 8
/* More values than fit in this are not spelled out as advice. */
#define CONDITION_MAX 120

#define ABOUT_BLOCKING (COLUMN_BLOCKS | COLUMN_SPARES)

static struct slice text_of(const struct counted_value *value)
{
	return slice_make(value->text, value->len);
}

bool row_column_holds_words(const struct row_column *column)
{
	/* What a sender may have written counts only beside a word for "blocked". */
	bool may_be_prose = (column->meaning & COLUMN_PROSE) || (column->seen & CELL_PHRASE);

	if ((column->meaning & (COLUMN_EXACT | COLUMN_STATES | COLUMN_TYPES)) && !(column->meaning & COLUMN_REASON))
		return true;
	return !(column->seen & CELL_NOT_WORD) && (!may_be_prose || (column->seen & CELL_BLOCKED));
}

struct counted_value *row_column_look_at(struct row_column *column, const struct feed_options *options,
					 struct slice cell, bool counts)
{
	struct counted_value *value = column->values, *end = value + column->value_count;

	/* Of a column's many scores, only a negative one says anything. */
	if (column->meaning == COLUMN_SCORE && column->others.rows && (column->seen & (CELL_TEXT | CELL_DATE)) &&
	    !column->conditions && cell.len && cell.data[0] != '-' && !memmem(cell.data, cell.len, ":-", 2) &&
	    !has_char(cell, '=')) {
		column->others.meaning = CELL_TEXT | CELL_NOT_YES_NO | CELL_NOT_WORD;
		return &column->others;
	}
	while (value < end && !slice_equal(text_of(value), cell))
		value++;
	if (value == end) {
		unsigned meaning = cell_meaning(cell);

		if (cell.len > COUNTED_VALUE_MAX ||
		    column->value_count >= (meaning & (CELL_TEXT | CELL_DATE) ? COUNTED_TEXTS : COUNTED_VALUES))
			value = &column->others;
		else
			memcpy(column->values[column->value_count++].text, cell.data, value->len = (uint8_t)cell.len);
		value->meaning = meaning;
		value->meets = column->conditions && where_meets(options, column->conditions, cell);
	}
	column->seen |= counts ? value->meaning : 0;
	/* rspamd's symbols are in capitals. Other words show that it holds no scores. */
	if (column->is_nameless && counts && (value->meaning & CELL_TEXT) &&
	    !consists_of(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_:=+-.,0123456789"))
		column->meaning = 0;
	return value;
}

/* The meanings of the cells that say that a row belongs in this list. */
static unsigned wanted_by(const struct row_column *column, bool allows)
{
	unsigned name = column->meaning, words = allows ? CELL_SPARED : CELL_BLOCKED;
	bool wants_yes = name & (allows && !(name & COLUMN_SWITCH) ? COLUMN_SPARES : COLUMN_BLOCKS);

	return words | (wants_yes ? CELL_YES | CELL_DATE : name & ABOUT_BLOCKING ? CELL_NO : 0);
}

/* "active" may be said of the block or of the subscriber, so it is in doubt only beside another state. */
static bool is_partly_switched_on(unsigned name, unsigned cells)
{
	unsigned on = name & COLUMN_STATES ? CELL_YES : CELL_ON, off = name & COLUMN_STATES ? CELL_NO : CELL_OFF;

	return ((cells & on) && (cells & CELL_BLOCKED)) || ((cells & off) && (cells & (CELL_YES | CELL_NOT_YES_NO)));
}

/* `name` is the meaning of the column's, and `cells` those of the listed rows. */
static bool leaves_doubt(const struct row_column *column, unsigned name, unsigned cells,
			 const struct feed_options *options)
{
	bool is_yes_no = !(column->seen & CELL_NOT_YES_NO), words = row_column_holds_words(column);
	bool yes = cells & (CELL_YES | CELL_DATE);
	bool no = (cells & CELL_NO) || (yes ? cells & (CELL_EMPTY | CELL_TEXT)
					    : cells == CELL_EMPTY && name == (COLUMN_BLOCKS | COLUMN_EXACT));

	if (is_yes_no && yes && no && !options->where_count && !((name & COLUMN_NOTE) && (cells & CELL_PHRASE)))
		return true;
	if (words && !(name & COLUMN_EXACT) && is_partly_switched_on(name, cells))
		return true;
	if ((!is_yes_no && !(name & COLUMN_EXACT)) || ((name & COLUMN_REASON) && (column->seen & CELL_TEXT)))
		name &= ~ABOUT_BLOCKING;

	bool blocks = ((name & COLUMN_BLOCKS) && yes) || ((name & COLUMN_SPARES) && no);
	bool spares = ((name & COLUMN_BLOCKS) && no) || ((name & COLUMN_SPARES) && yes);

	if (name & COLUMN_SWITCH)
		return spares;
	blocks |= words && (cells & CELL_BLOCKED);
	spares |= words && (cells & CELL_SPARED);
	/* An allow list is made on purpose, so only rows that disagree put it in doubt. */
	return options->allows ? blocks && (spares || ((name & COLUMN_STATES) && (column->lacking & CELL_BLOCKED)))
			       : spares;
}

const struct row_column *row_columns_find_doubt(const struct row_column *columns, size_t count,
						const struct feed_options *options, uint64_t listed)
{
	unsigned settled = 0; /* the names whose yes or no adds nothing, since another column speaks for every row */

	for (const struct row_column *column = columns; column < columns + count; column++)
		if ((column->meaning & (ABOUT_BLOCKING | COLUMN_STATES)) && !(column->meaning & COLUMN_SWITCH) &&
		    column->filled >= listed && (~column->lacking & wanted_by(column, options->allows)))
			settled |= column->conditions ? ABOUT_BLOCKING : COLUMN_REASON;
	for (const struct row_column *column = columns; column < columns + count; column++) {
		unsigned name = column->meaning, cells = column->some | (column->filled < listed ? CELL_EMPTY : 0);
		bool is_obeyed = row_column_holds_words(column) || (name & COLUMN_SCORE);

		/* It held a row back, and either that cannot be done or it has since turned out to be free text. */
		if (column->obeyed_line && is_obeyed == options->skips_no_row)
			return column;
		if ((name & settled) && !(name & COLUMN_SWITCH))
			name &= ~ABOUT_BLOCKING;
		if (!column->conditions && !column->is_partner && leaves_doubt(column, name, cells, options))
			return column;
	}
	return NULL;
}

static void append_count(struct buf *out, const char *quote, struct slice what, uint64_t rows)
{
	if (rows)
		buf_printf(out, "%s%s%.*s%s in %s row%s", out->len ? ", " : "", quote, SLICE_ARGS(what), quote,
			   format_count(rows).text, rows == 1 ? "" : "s");
}

int row_column_refuse(const struct row_column *column, const char *noun, uint64_t rows, bool allows, struct sink *sink)
{
	AUTO(buf_free) struct buf counts = { 0 };
	AUTO(buf_free) struct buf values = { 0 };
	AUTO(buf_free) struct buf condition = { 0 };
	unsigned wanted = wanted_by(column, allows);
	uint64_t shown = column->others.rows, line = column->obeyed_line;
	bool any_will_do = column->others.meaning & wanted & CELL_DATE;

	for (const struct counted_value *value = column->values; value < column->values + column->value_count;
	     value++) {
		append_count(&counts, "\"", text_of(value), value->len ? value->rows : 0);
		shown += value->len ? value->rows : 0;
		if (value->rows && (value->meaning & wanted)) {
			buf_printf(&values, "%s%.*s", values.len ? "," : "", SLICE_ARGS(text_of(value)));
		} else if (value->rows) {
			line = line ? line : value->first_line;
			any_will_do &= cell_is_empty(text_of(value)) || cell_is_zero(text_of(value));
		}
	}
	append_count(&counts, "", slice_of(counts.len ? "other values" : "long values"), column->others.rows);
	append_count(&counts, "", slice_of("nothing"), rows - smaller(shown, rows));
	buf_printf(&condition, "%s=%s", column->name,
		   values.len && values.len <= CONDITION_MAX && !column->others.rows ? buf_string(&values)
		   : any_will_do                                                     ? "*"
										     : "VALUE");
	buf_clear(&values);
	text_shell_word(&values, buf_slice(&condition));
	sink->line = larger(line, 1);
	return error_set(sink->err,
			 "by the %s \"%.80s\", not every row is plainly to be %s: it has %.560s; "
			 "choose the rows with --where %.160s, or take them all with --all-rows",
			 noun, column->name, allows ? "allowed" : "blocked", buf_string(&counts), buf_string(&values));
}
