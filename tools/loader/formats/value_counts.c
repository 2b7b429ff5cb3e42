#include "tools/loader/formats/value_counts.h"

#include "base/buf.h"
#include "base/text.h"
#include "base/units.h"

/* More values than fit in this are not spelled out as advice. */
#define CONDITION_MAX 120

static struct slice text_of(const struct counted_value *value)
{
	return slice_make(value->text, value->len);
}

struct counted_value *value_counts_find(struct value_counts *counts, struct slice value, struct counted_value *spare,
					bool *is_new_r)
{
	bool is_full = counts->value_count == COUNTED_VALUES;

	*is_new_r = false;
	for (size_t i = 0; i < counts->value_count; i++)
		if (slice_equal(text_of(&counts->values[i]), value))
			return &counts->values[i];
	*is_new_r = true;
	/* A column that nothing marks out, and that has so many values, is free text. */
	bool is_text = value.len > COUNTED_VALUE_MAX || (is_full && counts->sense <= COLUMN_NAMELESS);

	*spare = (struct counted_value){ .vote = is_text ? VOTE_OTHER : cell_vote(counts->sense, value),
					 .names = cell_names_list(counts->sense, value) };
	if (is_full || value.len > COUNTED_VALUE_MAX)
		return spare;
	spare->len = (uint8_t)value.len;
	memcpy(spare->text, value.data, value.len);
	counts->values[counts->value_count] = *spare;
	return &counts->values[counts->value_count++];
}

static uint64_t count_filled(const uint64_t votes[VOTES])
{
	return votes[VOTE_BLOCK] + votes[VOTE_SPARE] + votes[VOTE_ON] + votes[VOTE_OFF] + votes[VOTE_OTHER];
}

bool value_counts_leave_doubt(const struct value_counts *counts, uint64_t voters, bool allows)
{
	const uint64_t *votes = counts->votes;
	uint64_t block = votes[VOTE_BLOCK], spare = votes[VOTE_SPARE], on = votes[VOTE_ON], off = votes[VOTE_OFF];
	uint64_t other = votes[VOTE_OTHER], filled = count_filled(votes);
	/* An allow list is made on purpose, so only rows that disagree put it in doubt. */
	bool against = allows ? block && block < voters : spare;
	bool unclear = (block || spare) && block + spare < voters;

	switch (counts->sense) {
	case COLUMN_BLOCKS:
		return against || unclear || (voters && !filled && !allows);
	case COLUMN_SUSPECTS:
		return !other && (against || unclear);
	case COLUMN_ALLOWS:
		return against || unclear;
	case COLUMN_ENABLES:
		return against || off || (on && on < voters);
	case COLUMN_DISABLES:
		return against || off;
	case COLUMN_STATUS:
		return against || (on && block) || (off && off < filled);
	case COLUMN_TYPE:
		return allows ? block && spare : spare;
	case COLUMN_NAMELESS:
		return !other && ((spare && (block || !allows)) || (on && (off || block)));
	default:
		return !other && block && spare;
	}
}

static void append_count(struct buf *out, uint64_t rows)
{
	buf_printf(out, " in %s row%s", format_count(rows).text, rows == 1 ? "" : "s");
}

static void append_values(struct buf *out, const struct value_counts *counts, uint64_t rows)
{
	uint64_t shown = counts->other_rows;

	for (const struct counted_value *value = counts->values; value < counts->values + counts->value_count;
	     value++) {
		if (!value->rows || !value->len)
			continue;
		buf_printf(out, "%s\"%.*s\"", out->len ? ", " : "", SLICE_ARGS(text_of(value)));
		append_count(out, value->rows);
		shown += value->rows;
	}
	if (counts->other_rows) {
		buf_append_string(out, out->len ? ", other values" : "long values");
		append_count(out, counts->other_rows);
	}
	if (shown < rows) {
		buf_append_string(out, out->len ? ", nothing" : "nothing");
		append_count(out, rows - shown);
	}
}

static void append_condition(struct buf *out, const struct value_counts *counts, const char *name, enum vote wanted)
{
	AUTO(buf_free) struct buf condition = { 0 };
	char sign = '=';

	buf_append_string(&condition, name);
	for (const struct counted_value *value = counts->values; value < counts->values + counts->value_count;
	     value++) {
		if (value->rows && value->vote == wanted) {
			buf_printf(&condition, "%c%.*s", sign, SLICE_ARGS(text_of(value)));
			sign = ',';
		}
	}
	if (sign == '=' || counts->other_rows || condition.len > CONDITION_MAX) {
		bool any_will_do = counts->votes[wanted] && counts->votes[wanted] == count_filled(counts->votes);

		buf_clear(&condition);
		buf_printf(&condition, "%s=%s", name, any_will_do ? "*" : "VALUE");
	}
	text_shell_word(out, buf_slice(&condition));
}

uint64_t value_counts_explain(const struct value_counts *counts, uint64_t rows, const char *noun, const char *name,
			      bool allows, struct error *err)
{
	AUTO(buf_free) struct buf values = { 0 };
	AUTO(buf_free) struct buf condition = { 0 };
	const enum vote doubtful[] = { allows ? VOTE_BLOCK : VOTE_SPARE, VOTE_OFF, VOTE_EMPTY, VOTE_OTHER, VOTE_ON };

	append_values(&values, counts, rows);
	append_condition(&condition, counts, name, allows ? VOTE_SPARE : VOTE_BLOCK);
	error_fill(err, 0,
		   "by the %s \"%.80s\", not every row is plainly to be %s: it has %.560s; "
		   "choose the rows with --where %.160s, or load them all with --force",
		   noun, name, allows ? "allowed" : "blocked", buf_string(&values), buf_string(&condition));
	for (size_t i = 0; i < COUNT_OF(doubtful); i++)
		if (counts->first_line[doubtful[i]])
			return counts->first_line[doubtful[i]];
	return 0;
}

void value_counts_hint(const struct value_counts *counts, const char *name, struct error *err)
{
	AUTO(buf_free) struct buf values = { 0 };

	for (size_t i = 0; i < counts->value_count; i++)
		buf_printf(&values, "%s\"%.*s\"", i ? ", " : "", SLICE_ARGS(text_of(&counts->values[i])));
	if (values.len)
		error_suffix(err, "\"%s\" has such values as %s", name, buf_string(&values));
}
