#include "tools/loader/formats/sample.h"

#include "base/words.h"
#include "blocklist/mail/range.h"
#include "tools/input/xlsx/cells.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/rows/columns.h"

#define BINARY_PROBE_BYTES 4096

bool is_layout(struct slice line)
{
	size_t stars = 0, dots = 0;

	if (!is_filler(line))
		return false;
	for (size_t i = 0; i < line.len; i++) {
		stars += line.data[i] == '*';
		dots += line.data[i] == '.';
		if (ascii_is_among(line.data[i], "!$%&()/<>?\\^"))
			return false;
	}
	return (!stars && !dots) || (!dots && stars > 2) || (!stars && dots > 2);
}

bool sample_next(struct sample_cursor *cursor)
{
	while (take_line(&cursor->rest, &cursor->raw)) {
		cursor->number++;
		cursor->line = trim_blanks(cursor->raw);
		if (!starts_comment(cursor->line) && !is_layout(cursor->line))
			return true;
	}
	return false;
}

static bool starts_in_lower_case(struct slice text)
{
	return text.len && text.data[0] >= 'a' && text.data[0] <= 'z';
}

/* In lower case, a lone word is as likely a mangled entry or a pattern, unless it is marked up as a heading. */
static bool may_be_mangled(struct slice word)
{
	if (consists_of(word, "abcdefghijklmnopqrstuvwxyz0123456789-_"))
		return true;
	if (!word.len || has_char(slice_of("[=-`~"), word.data[0]) ||
	    has_char(slice_of(":,;0123456789"), word.data[word.len - 1]))
		return false;
	while (word.len && !ascii_is_letter(word.data[0]) && !(word.data[0] & 0x80))
		word = slice_skip(word, 1);
	return starts_in_lower_case(word);
}

bool reads_as_title(struct slice line)
{
	struct entries_summary summary = entries_summarise(line, ROLE_CLIENT);
	struct slice rest = line, word = take_word(&rest);

	if (is_filler(line) || summary.networks || is_one_of(unquote(line), "unknown localhost " UNSAVED_FORMULA) ||
	    summary.note_has_address || may_be_entry(summary.first) || is_mangled_entry(word) ||
	    (is_ip_address(word) && !is_number(word) && !(word.len == 10 && word.data[2] == word.data[5])))
		return false;
	struct slice second = take_word(&rest);

	/* "ann at spam.example", or a pattern. A title may be a question, or stand between stars. */
	if ((slice_is_word(second, "at") && starts_in_lower_case(word)) || is_regex(word) ||
	    (is_glob(word) && (!second.len || (has_char(word, '*') && line.data[line.len - 1] != '*'))))
		return false;
	return second.len || !may_be_mangled(word) || names_entries(word) || names_role(word, ROLE_CLIENT) ||
	       is_one_of(word, "value values item items list name " NAME_HEADERS);
}

uint64_t sample_skip_titles(struct slice sample, bool (*is_content)(struct slice line))
{
	struct sample_cursor cursor = { sample };
	/* Lines in lower case that run straight into the entries are failed entries, if there are several. */
	uint64_t lowly = 0;

	for (size_t i = 0; i <= TITLE_LINES_MAX; i++) {
		uint64_t above = cursor.number;

		if (!sample_next(&cursor))
			return cursor.number + 1;
		if (cursor.number > above + 1)
			lowly = 0;
		if (is_content(cursor.line) || !reads_as_title(cursor.line))
			return cursor.number - (lowly > 1 ? lowly : 0);
		lowly = starts_in_lower_case(cursor.line) && !names_entries(cursor.line) ? lowly + 1 : 0;
	}
	return 1;
}

static struct slice tag_name(struct slice line)
{
	struct slice name = slice_of("");

	if (take_prefix(&line, "<"))
		slice_next_word(&line, " \t\n>/", &name);
	return name;
}

static bool is_html_tag(struct slice name)
{
	return is_one_of(
		name, "?php html head body title meta link script noscript style div span center main header nav "
		      "section article table tr td ul ol li pre form iframe img font h1 h2 h3 h4 p a b i strong br hr");
}

static bool is_prolog(struct slice name)
{
	return slice_starts_with(name, slice_of("!--")) || is_one_of(name, "!doctype ?xml");
}

static bool starts_with_tag(struct slice line)
{
	return is_prolog(tag_name(line)) || is_html_tag(tag_name(line));
}

bool sample_is_xml(struct slice sample)
{
	struct slice rest = trim_blanks(sample), name = tag_name(rest);
	bool declared = slice_is_word(name, "?xml");

	while (is_prolog(name) || slice_starts_with(name, slice_of("?xml-"))) {
		rest = slice_skip(rest, 1);
		rest = slice_skip(rest, before_first(rest, '<').len);
		name = tag_name(rest);
	}
	if (!name.len || !ascii_is_letter(name.data[0]) || has_char(name, '@') || has_char(name, '.'))
		return false;
	if (declared)
		return !slice_is_word(name, "html");
	return !is_html_tag(name) && (memmem(rest.data, rest.len, "</", 2) || memmem(rest.data, rest.len, "/>", 2));
}

/* A table's first cell may hold markup, as a name from a web form can. Another cell is then an entry and no more. */
static bool continues_table(struct slice above, struct slice line)
{
	static const char *const separators[] = { ",", ";", "\t" };

	for (size_t i = 0; i < COUNT_OF(separators); i++) {
		struct slice rest = line, cell;

		while (has_char(above, separators[i][0]) && slice_next_word(&rest, separators[i], &cell))
			if (is_like_network(cell = trim_blanks(cell)) ||
			    (is_bare_entry(cell) && shape_of(cell) != SHAPE_NONE))
				return true;
	}
	return false;
}

bool sample_is_web_page(struct slice sample)
{
	struct slice above = slice_of(""), line;

	for (size_t i = 0; i < TITLE_LINES_MAX && take_line(&sample, &line); i += line.len > 0) {
		line = trim_blanks(line);
		if (!line.len)
			continue;
		if (starts_with_tag(line) && !continues_table(above, line))
			return true;
		if (has_char(line, '@') && !starts_comment(line))
			return false;
		above = line;
	}
	return false;
}

bool sample_is_binary(struct slice sample)
{
	size_t len = sample.len < BINARY_PROBE_BYTES ? sample.len : BINARY_PROBE_BYTES, controls = 0;

	for (size_t i = 0; i < len; i++)
		controls += (unsigned char)sample.data[i] < ' ' && !blank_length(slice_skip(sample, i));
	return controls > 16 && controls > len / 16;
}
