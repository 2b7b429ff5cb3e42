#include "blocklist/mail/delivered.h"

#include "base/words.h"

static bool is_mailer_daemon(struct slice address)
{
	return slice_is_word(before_first(address, '@'), "mailer-daemon");
}

static bool has_word(struct slice value, const char *separators, const char *words)
{
	for (struct slice word; slice_next_word(&value, separators, &word);)
		if (is_one_of(word, words))
			return true;
	return false;
}

/* Takes a line and those that continue it. False at the end of the header. */
static bool take_field(struct slice *rest, struct slice *name_r, struct slice *value_r)
{
	struct slice field = *rest, line;

	if (!take_line(rest, &line) || !has_char(line, ':'))
		return false;
	while (rest->len && ascii_is_among(rest->data[0], " \t"))
		take_line(rest, &line);
	field.len -= rest->len;
	*name_r = before_first(field, ':');
	*value_r = slice_trim(slice_skip(field, name_r->len + 1));
	*name_r = slice_trim(*name_r);
	return true;
}

struct delivered delivered_read(struct slice text)
{
	struct delivered message = { 0 };
	struct slice name, value;
	bool has_path = false, has_from = false;

	text = trim_blanks(text);
	if (slice_starts_with(text, slice_of("From ")) && !slice_starts_with(text, slice_of("From :")) &&
	    take_line(&text, &value)) {
		value = slice_skip(value, strlen("From "));
		name = take_word(&value);
		message.is_bounce = slice_is_word(name, "<>") || is_mailer_daemon(name);
	}
	while (take_field(&text, &name, &value)) {
		message.is_message |= is_one_of(name, "from return-path received delivered-to");
		/* The MTA writes the first, and the sender may have written the others. */
		if (slice_is_word(name, "return-path") && !has_path) {
			has_path = true;
			message.is_bounce = slice_is_word(value, "<>") || slice_is_word(value, "<mailer-daemon>");
		} else if (slice_is_word(name, "content-type")) {
			message.is_bounce |= slice_starts_with_word(value, "multipart/report") &&
					     has_word(value, " \t\r\n;=\"", "delivery-status global-delivery-status");
		} else if (slice_is_word(name, "from") && !has_from) {
			has_from = true;
			message.from = value;
		}
	}
	/* A bounce that is pasted from a mail program has lost its other signs. */
	message.is_bounce |= !has_path && has_word(message.from, " \t\r\n<@", "mailer-daemon");
	return message;
}
