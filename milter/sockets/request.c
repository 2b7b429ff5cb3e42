#include "milter/sockets/request.h"

#include "blocklist/service/core/request.h"

static const struct {
	const char *word;
	enum control_verb verb;
} verbs[] = {
	{ "check", CONTROL_CHECK },   { "status", CONTROL_STATUS }, { "reload", CONTROL_RELOAD },
	{ "add", CONTROL_CHANGE },    { "remove", CONTROL_CHANGE }, { "except", CONTROL_CHANGE },
	{ "forget", CONTROL_CHANGE },
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* Leaves `text` at the first byte after the word and its blanks. */
static struct slice take_word(struct slice *text)
{
	size_t len = 0, next;

	while (len < text->len && !is_blank(text->data[len]))
		len++;
	for (next = len; next < text->len && is_blank(text->data[next]);)
		next++;

	struct slice word = slice_make(text->data, len);
	*text = slice_skip(*text, next);
	return word;
}

/* Takes a line without its LF or CRLF. False if it has no end, in which case all of the input is taken. */
static bool take_line(struct slice *input, struct slice *line_r)
{
	const char *end = memchr(input->data, '\n', input->len);

	*line_r = slice_make(input->data, end ? (size_t)(end - input->data) : input->len);
	*input = slice_skip(*input, line_r->len + (end != NULL));
	if (line_r->len && line_r->data[line_r->len - 1] == '\r')
		line_r->len--;
	return end != NULL;
}

static void parse_control(struct slice line, struct control_request *request_r)
{
	*request_r = (struct control_request){ .line = line, .rest = line };
	request_r->word = take_word(&request_r->rest);
	if (line.len && line.data[0] == '{')
		request_r->verb = CONTROL_JSON;
	for (size_t i = 0; i < COUNT_OF(verbs) && request_r->verb == CONTROL_UNKNOWN; i++)
		if (slice_equal(request_r->word, slice_of(verbs[i].word)))
			request_r->verb = verbs[i].verb;
}

enum request_state request_take_control(struct slice *input, bool ended, struct control_request *request_r)
{
	struct slice rest = *input, line;
	bool whole = take_line(&rest, &line);

	if (line.len > (slice_starts_with(line, slice_of("{\"")) ? REQUEST_BYTES_MAX : REQUEST_LINE_MAX))
		return REQUEST_BROKEN;
	if (!whole && !(ended && input->len))
		return REQUEST_PARTIAL;
	parse_control(line, request_r);
	request_r->cut_short = !whole;
	*input = rest;
	return REQUEST_WHOLE;
}

enum request_state request_take_socketmap(struct slice *input, struct socketmap_request *request_r)
{
	size_t digits = 0, len = 0;

	for (; digits < input->len && input->data[digits] != ':'; digits++) {
		char c = input->data[digits];

		/* A netstring's length has no leading zeros, so it cannot go on for ever. */
		if (c < '0' || c > '9' || (digits && !len))
			return REQUEST_BROKEN;
		if ((len = len * 10 + (size_t)(c - '0')) > REQUEST_NETSTRING_MAX)
			return REQUEST_BROKEN;
	}
	if (!digits && input->len)
		return REQUEST_BROKEN;
	if (input->len < digits + len + 2)
		return REQUEST_PARTIAL;
	if (input->data[digits + 1 + len] != ',')
		return REQUEST_BROKEN;

	request_r->key = slice_make(input->data + digits + 1, len);
	request_r->map = take_word(&request_r->key);
	*input = slice_skip(*input, digits + len + 2);
	return REQUEST_WHOLE;
}
