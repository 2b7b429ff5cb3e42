#include "tools/import/sections.h"

#include "base/words.h"

#define MARK "#|"

static void append_lookup(struct buf *out, const struct list_config *list, bool with_defaults)
{
	const struct {
		const char *key, *value, *usual;
	} settings[] = {
		{ "check", role_type(list->roles)->name, "" },
		{ "source", list->source, "" },
		{ "format", list->format, "" },
		{ "encoding", list->encoding, "" },
		{ "subdomains", list->subdomains ? NULL : "no", "yes" },
		{ "reverse-name", list->reverse_name ? "yes" : NULL, "no" },
		{ "recipient-delimiter", list->postfix.delimiters, "" },
		{ "myorigin", list->postfix.myorigin, "" },
		{ "mydomain", list->postfix.mydomain, "" },
		{ "mydestination", list->postfix.mydestination, "" },
		{ "null-key", list->postfix.null_key, "" },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (settings[i].value || with_defaults)
			buf_printf(out, "%s = %s\n", settings[i].key,
				   settings[i].value ? settings[i].value : settings[i].usual);
}

bool sections_agree(const struct list_config *a, const struct list_config *b)
{
	AUTO(buf_free) struct buf first = { 0 }, second = { 0 };

	append_lookup(&first, a, false);
	append_lookup(&second, b, false);
	return !first.failed && !second.failed && slice_equal(buf_slice(&first), buf_slice(&second));
}

void sections_append_list(struct buf *out, const struct list_config *list, bool exists)
{
	buf_printf(out, "\n[list %s]\n%s", list->name,
		   exists ? "" : "by-name = yes\nexempt = none\naction = map\nforce = yes\nallow-wide = yes\n");
	append_lookup(out, list, exists);
}

void sections_append_mark(struct buf *out, const struct mark *mark)
{
	buf_printf(out, MARK " %.*s %.*s %.*s %.*s\n", SLICE_ARGS(mark->list), SLICE_ARGS(mark->check),
		   SLICE_ARGS(mark->place), SLICE_ARGS(mark->original));
}

bool sections_find_mark(struct slice text, struct slice list, struct slice place, struct mark *mark_r)
{
	bool is_exact = false;

	*mark_r = (struct mark){ 0 };
	for (struct slice line; take_line(&text, &line);) {
		struct mark mark = { list };

		if (!slice_is_word(take_word(&line), MARK) || !slice_equal(take_word(&line), list))
			continue;
		mark.check = take_word(&line);
		mark.place = take_word(&line);
		mark.original = slice_trim(line);
		if (mark.original.len && (!is_exact || slice_equal(mark.place, place))) {
			is_exact = slice_equal(mark.place, place);
			*mark_r = mark;
		}
	}
	return mark_r->original.len;
}
