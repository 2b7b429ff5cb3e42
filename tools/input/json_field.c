#include "tools/input/json_field.h"

#include "base/text.h"
#include "base/words.h"
#include "tools/input/json_walk.h"

#define DEPTH_MAX 2048
#define ESCAPE_LEN 6 /* \ud83d */

struct search {
	struct slice key;
	struct buf *text;
	size_t start;
	bool found, exact;
};

static int take_value(void *context, const struct json_event *event, struct error *err)
{
	struct search *search = context;
	struct slice path = slice_make(event->path.data, smaller(event->path.len, search->key.len));
	bool inside = event->path.len > path.len, exact = slice_equal(path, search->key);

	if ((inside && event->path.data[path.len] != '.') ||
	    (event->kind == JSON_EVENT_OTHER && event->text.data[0] == 'n') ||
	    (!exact && (search->exact || path.len < search->key.len || !same_name(path, search->key))))
		return 0;
	if (exact && !search->exact)
		search->text->len = search->start;
	search->found = true;
	search->exact = exact;
	text_mend(search->text, event->text);
	if (event->kind >= JSON_EVENT_STRING && (inside || event->is_element))
		buf_append_char(search->text, '\n');
	return buf_check(search->text, err);
}

/* Whether the text starts with the escape of a surrogate whose second digit is one of these. */
static bool is_surrogate(struct slice text, const char *digits)
{
	return text.len >= ESCAPE_LEN && slice_starts_with_word(text, "\\ud") &&
	       has_char(slice_of(digits), ascii_lower(text.data[3]));
}

/* Real data has halves of surrogate pairs, at which yajl would swallow the next character. They become U+FFFD. */
static struct slice mend_surrogates(struct slice record, struct buf *out)
{
	if (!memmem(record.data, record.len, "\\u", 2))
		return record;
	buf_append_slice(out, record);
	for (size_t at = 0; at < out->len; at++) {
		struct slice rest = slice_skip(buf_slice(out), at);

		if (is_surrogate(rest, "89ab") && is_surrogate(slice_skip(rest, ESCAPE_LEN), "cdef"))
			at += ESCAPE_LEN;
		else if (is_surrogate(rest, "89abcdef"))
			memcpy(out->data + at + 2, "fffd", 4);
		at += rest.data[0] == '\\';
	}
	return buf_slice(out);
}

int json_field_text(struct slice record, const char *key, struct buf *text, struct error *err)
{
	struct search search = { slice_of(key), text, text->len };
	AUTO(json_walk_destroy) struct json_walk *walk = NULL;
	AUTO(buf_free) struct buf mended = { 0 };
	uint64_t line = 0;
	if (json_walk_create(take_value, &search, (struct json_limits){ DEPTH_MAX, SIZE_MAX }, &line, &walk, err) < 0 ||
	    json_walk_feed(walk, mend_surrogates(record, &mended), err) < 0 || buf_check(&mended, err) < 0 ||
	    json_walk_finish(walk, err) < 0)
		return -1;
	return search.found;
}
