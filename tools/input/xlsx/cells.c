#include "tools/input/xlsx/cells.h"

#include <stdlib.h>
#include <unistr.h>

#include "base/units.h"
#include "base/words.h"

/* Excel's own limits: 32,767 characters in a cell and 1,048,576 rows. */
#define CELL_MAX (128 * KIB)
#define ROWS_MAX 1048576
/* The columns up to AZ keep their numbers. */
#define NEAR_COLUMNS 52U
#define STRINGS_MAX (128 * MIB)
/* What one piece of XML may turn into, by naming long strings again and again. */
#define LINES_MAX (32 * MIB)

static bool is(struct slice element, const char *name)
{
	return slice_equal(element, slice_of(name));
}

/* `rPh` holds the reading of Japanese text, which the cell does not show. */
static void follow(struct cell_text *cell, struct slice element, bool starts)
{
	if (is(element, "rPh"))
		cell->in_phonetics = starts;
	cell->in_value = starts && !cell->in_phonetics && (is(element, "t") || is(element, "v"));
}

static int gather(struct cell_text *cell, struct slice text, struct error *err)
{
	if (!cell->in_value)
		return 0;
	if (cell->text.len + text.len > CELL_MAX)
		return error_spreadsheet(err, "a cell holds more than %s, the limit", format_size(CELL_MAX).text);
	buf_append_slice(&cell->text, text);
	return buf_check(&cell->text, err);
}

/* `_x000D_` stands for a character that XML cannot hold. */
static bool take_escape(struct slice *text, ucs4_t *character_r)
{
	if (text->len < 7 || text->data[0] != '_' || text->data[1] != 'x' || text->data[6] != '_' ||
	    !consists_of(slice_make(text->data + 2, 4), "0123456789abcdefABCDEF"))
		return false;
	*character_r = (ucs4_t)strtoul(text->data + 2, NULL, 16);
	*text = slice_skip(*text, 7);
	return true;
}

/* Tabs and line ends become spaces, in place. */
static struct slice flatten(struct buf *cell)
{
	struct slice rest = buf_slice(cell);
	size_t len = 0;

	for (ucs4_t character; rest.len;) {
		if (take_escape(&rest, &character)) {
			int written = u8_uctomb((uint8_t *)cell->data + len, character < ' ' ? ' ' : character, 3);

			len += written > 0 ? (size_t)written : 0;
		} else {
			cell->data[len++] = (char)(ascii_is_space(rest.data[0]) ? ' ' : rest.data[0]);
			rest = slice_skip(rest, 1);
		}
	}
	cell->len = len;
	return buf_slice(cell);
}

static int strings_start(void *context, struct slice element, const char **attributes, struct error *err)
{
	follow(&((struct strings *)context)->current, element, true);
	return 0;
}

static int strings_end(void *context, struct slice element, struct error *err)
{
	struct strings *strings = context;

	follow(&strings->current, element, false);
	if (!is(element, "si"))
		return 0;
	if (strings->bytes.len + strings->ends.len + strings->current.text.len > STRINGS_MAX)
		return error_set(err, "the spreadsheet has more than %s of text, the limit; save it as CSV",
				 format_size(STRINGS_MAX).text);
	buf_append_slice(&strings->bytes, flatten(&strings->current.text));
	uint32_t end = (uint32_t)strings->bytes.len;

	buf_append(&strings->ends, &end, sizeof(end));
	buf_clear(&strings->current.text);
	return buf_check(&strings->bytes, err) < 0 ? -1 : buf_check(&strings->ends, err);
}

static int strings_text(void *context, struct slice text, struct error *err)
{
	return gather(&((struct strings *)context)->current, text, err);
}

const struct part_listener strings_listener = { strings_start, strings_end, strings_text };

void strings_free(struct strings *strings)
{
	buf_free(&strings->bytes);
	buf_free(&strings->ends);
	buf_free(&strings->current.text);
}

static int find_string(const struct strings *strings, const char *number, struct slice *text_r, struct error *err)
{
	const uint32_t *ends = (const void *)strings->ends.data;
	uint64_t index = is_number(slice_trim(slice_of(number))) ? strtoull(number, NULL, 10) : UINT64_MAX;

	if (index >= strings->ends.len / sizeof(*ends))
		return error_spreadsheet(err, "%s", "a cell names a text that it does not hold");
	uint32_t start = index ? ends[index - 1] : 0;

	*text_r = slice_make(buf_slice(&strings->bytes).data + start, ends[index] - start);
	return 0;
}

static int start_row(struct sheet *sheet, struct slice reference, struct error *err)
{
	uint64_t row = reference.len ? strtoull(reference.data, NULL, 10) : sheet->row + 1;

	if (row <= sheet->row || row > ROWS_MAX)
		return error_spreadsheet(err, "a row is out of order, or past row %s", format_count(ROWS_MAX).text);
	sheet->row = row;
	sheet->column = 0;
	return 0;
}

static int start_cell(struct sheet *sheet, const char **attributes, struct error *err)
{
	struct slice reference = part_attribute(attributes, "r"), type = part_attribute(attributes, "t");
	uint64_t column = 0;

	for (size_t i = 0; i < reference.len && ascii_is_letter(reference.data[i]) && column <= SHEET_COLUMNS_MAX; i++)
		column = 26 * column + (uint64_t)(ascii_lower(reference.data[i]) - 'a' + 1);
	column = column ? column : sheet->column + 1;
	if (column <= sheet->column || column > SHEET_COLUMNS_MAX || sheet->row == sheet->ended_rows)
		return error_spreadsheet(err, "a cell is out of order in row %s", format_count(sheet->row).text);
	sheet->column = column;
	sheet->type = (char)(type.len == 1 ? type.data[0] : is(type, "str") ? 't' : '\0');
	sheet->has_formula = sheet->has_value = false;
	buf_clear(&sheet->current.text);
	return 0;
}

static int sheet_start(void *context, struct slice element, const char **attributes, struct error *err)
{
	struct sheet *sheet = context;

	follow(&sheet->current, element, true);
	sheet->has_formula |= is(element, "f");
	sheet->has_value |= sheet->current.in_value;
	if (is(element, "c"))
		return start_cell(sheet, attributes, err);
	return is(element, "row") ? start_row(sheet, part_attribute(attributes, "r"), err) : 0;
}

static void place_cell(struct sheet *sheet, struct slice text)
{
	uint16_t *place = &sheet->places[sheet->column - 1];
	size_t start = sheet->texts.len;
	bool needs_quotes = text.data[0] == '"';

	if (!*place)
		*place = sheet->column <= NEAR_COLUMNS ? sheet->column : NEAR_COLUMNS + ++sheet->far_columns;
	buf_append_slice(&sheet->texts, needs_quotes ? slice_of("\"") : text);
	for (size_t i = 0; needs_quotes && i < text.len; i++)
		buf_append(&sheet->texts, text.data[i] == '"' ? "\"\"" : text.data + i, 1 + (text.data[i] == '"'));
	buf_append(&sheet->texts, "\"", needs_quotes);
	sheet->cells[*place - 1] = (struct placed_cell){ start, sheet->texts.len - start };
	sheet->width = larger(sheet->width, *place);
}

static void end_row(struct sheet *sheet)
{
	while (++sheet->ended_rows < sheet->row)
		buf_append_char(&sheet->lines, '\n');
	for (size_t i = 0; i < sheet->width; i++) {
		buf_append(&sheet->lines, sheet->texts.data + sheet->cells[i].start, sheet->cells[i].len);
		buf_append_char(&sheet->lines, i + 1 < sheet->width ? '\t' : '\n');
		sheet->cells[i] = (struct placed_cell){ 0 };
	}
	sheet->width = 0;
	buf_clear(&sheet->texts);
}

static int end_cell(struct sheet *sheet, struct error *err)
{
	struct slice text = trim_blanks(flatten(&sheet->current.text));

	if (text.len && sheet->type == 's' &&
	    find_string(sheet->strings, buf_string(&sheet->current.text), &text, err) < 0)
		return -1;
	if (text.len && sheet->type == 'b')
		text = slice_of(is_one_of(text, "1 true") ? "TRUE" : "FALSE");
	/* #N/A must not pass for a comment. */
	if (sheet->type == 'e')
		take_prefix(&text, "#");
	/* Only a formula that gives text can have an empty value. */
	if (!text.len && sheet->has_formula && !(sheet->has_value && ascii_is_among(sheet->type, "st")))
		text = slice_of(UNSAVED_FORMULA);
	if (!(text = trim_blanks(text)).len)
		return 0;
	sheet->has_text = true;
	if (!sheet->has_entries)
		sheet->has_entries =
			sheet->is_entry ? sheet->is_entry(text) : has_char(text, '@') && !has_char(text, ' ');
	place_cell(sheet, text);
	if (sheet->lines.len + sheet->texts.len > LINES_MAX)
		return error_set(err, "the spreadsheet's rows are too long to be a list; save it as CSV");
	return buf_check(&sheet->texts, err);
}

static int sheet_end(void *context, struct slice element, struct error *err)
{
	struct sheet *sheet = context;

	follow(&sheet->current, element, false);
	if (is(element, "c"))
		return end_cell(sheet, err);
	/* Rows with nothing in them, which may be formatted to the sheet's end, get lines only if text follows. */
	if (is(element, "row") && sheet->width)
		end_row(sheet);
	return buf_check(&sheet->lines, err);
}

static int sheet_text(void *context, struct slice text, struct error *err)
{
	return gather(&((struct sheet *)context)->current, text, err);
}

const struct part_listener sheet_listener = { sheet_start, sheet_end, sheet_text };

void sheet_free(struct sheet *sheet)
{
	buf_free(&sheet->lines);
	buf_free(&sheet->texts);
	buf_free(&sheet->current.text);
}
