#include "tools/replay/mail_log.h"

#include <time.h>

#include "base/units.h"
#include "base/words.h"

#define QUEUE_ID_MAX 32

static inline bool take(struct slice *text, const char *start)
{
	size_t len = strlen(start);

	if (text->len < len || memcmp(text->data, start, len) != 0)
		return false;
	*text = slice_skip(*text, len);
	return true;
}

/* Takes what precedes the next space, and the spaces after it. */
static struct slice take_field(struct slice *text)
{
	struct slice field = before_first(*text, ' ');

	*text = slice_skip(*text, field.len);
	while (take(text, " "))
		continue;
	return field;
}

static bool find(struct slice text, const char *mark, struct slice *after_r)
{
	const char *found = memmem(text.data, text.len, mark, strlen(mark));

	if (found)
		*after_r = slice_skip(text, (size_t)(found - text.data) + strlen(mark));
	return found;
}

/* In the pattern, 0 stands for a digit, A for a letter and ? for anything. */
static bool starts_like(struct slice text, const char *pattern)
{
	for (size_t i = 0; pattern[i]; i++) {
		if (i == text.len || !(pattern[i] == '0'   ? ascii_is_digit(text.data[i])
				       : pattern[i] == 'A' ? ascii_is_letter(text.data[i])
							   : pattern[i] == '?' || pattern[i] == text.data[i]))
			return false;
	}
	return true;
}

static bool take_time(struct slice *text, struct slice *time_r)
{
	size_t fields = starts_like(*text, "0000-00-00T00:00:00")                                       ? 1
			: starts_like(*text, "0000-00-00 00:00:00")                                     ? 2
			: starts_like(*text, "AAA ?0 00:00:00") || starts_like(*text, "AAA 0 00:00:00") ? 3
													: 0;
	const char *start = text->data;

	for (size_t i = 0; i < fields; i++) {
		struct slice field = take_field(text);

		*time_r = slice_make(start, (size_t)(field.data + field.len - start));
	}
	return fields;
}

/* What follows the time in RFC 5424: HOST PROGRAM PID ID, and then - or [DATA]... */
static bool take_modern_heading(struct slice *text, struct mail_log_line *line)
{
	line->host = take_field(text);
	line->process = take_field(text);

	struct slice pid = take_field(text);

	line->process.len = (size_t)(pid.data + pid.len - line->process.data);
	take_field(text);
	if (!take(text, "-") && !starts_like(*text, "["))
		return false;
	while (starts_like(*text, "[")) {
		size_t len = 0;

		while (len < text->len && text->data[len] != ']')
			len += text->data[len] == '\\' ? 2 : 1;
		*text = slice_skip(*text, smaller(len + 1, text->len));
	}
	*text = slice_trim(without_byte_order_mark(slice_trim(*text)));
	return true;
}

/* TIME HOST PROGRAM[PID]: with, in some forms, a priority or a weekday before it, or a zone or a level inside. */
static bool take_heading(struct slice *text, struct mail_log_line *line)
{
	struct slice rest;

	if (starts_like(*text, "<0") && find(*text, ">", &rest))
		*text = rest;
	if (take(text, "1 "))
		return (take_time(text, &line->time) || take(text, "- ")) && take_modern_heading(text, line);
	if (starts_like(*text, "AAA 0000-"))
		take_field(text);
	if (!take_time(text, &line->time))
		return false;
	for (int fields = 0; fields < 4 && text->len; fields++) {
		struct slice field = take_field(text);

		if (field.len && field.data[field.len - 1] == ':') {
			line->process = field;
			return true;
		}
		if (!has_char(field, '.') || !line->host.len)
			line->host = field;
	}
	return false;
}

static bool take_queue_id(struct slice *text, struct slice *id_r)
{
	size_t len = 0;

	while (len < text->len && (ascii_is_letter(text->data[len]) || ascii_is_digit(text->data[len])))
		len++;

	struct slice rest = slice_skip(*text, len);

	if (!len || len > QUEUE_ID_MAX || !take(&rest, ": "))
		return false;
	*id_r = slice_make(text->data, len);
	*text = rest;
	return true;
}

/* Takes <address>, or a bare one up to a comma. A quoted local part may hold anything that would end it. */
static bool take_address(struct slice *text, struct slice *address_r)
{
	struct slice rest = *text;
	bool bracketed = take(&rest, "<"), quoted = false;
	char end = bracketed ? '>' : ',';
	struct slice address = before_first(rest, end);

	if (has_char(address, '"')) {
		size_t len = 0;

		for (; len < rest.len && (quoted || rest.data[len] != end); len++) {
			quoted ^= rest.data[len] == '"';
			len += quoted && rest.data[len] == '\\';
		}
		if (!quoted)
			address.len = len;
	}
	if (bracketed && address.len == rest.len)
		return false;
	*address_r = address;
	*text = slice_skip(rest, address.len + bracketed);
	return true;
}

bool mail_log_next_recipient(struct slice *rest, struct slice *address_r)
{
	while (rest->len && take_address(rest, address_r)) {
		if (!take(rest, ","))
			rest->len = 0;
		/* Sendmail also logs the programs and files that an alias led to. */
		if (address_r->len && !ascii_is_among(address_r->data[0], "|/") && !starts_like(*address_r, "\"|"))
			return true;
	}
	return false;
}

/* Postfix writes NAME[ADDRESS], and Sendmail [USER@]NAME [ADDRESS], or no name, or adds that it may be forged. */
static bool read_client(struct slice text, struct mail_log_line *line)
{
	struct slice name = before_first(text, '['), rest = slice_skip(text, name.len);

	if (!take(&rest, "[") || !has_char(rest, ']'))
		return false;
	take(&rest, "IPv6:");
	line->mail.client = before_first(rest, ']');
	rest = slice_skip(rest, line->mail.client.len);
	line->mail.client_name = slice_trim(after_last(name, '@'));
	if (!line->mail.client_name.len || take(&rest, "] (may be forged)"))
		line->mail.client_name = slice_of("unknown");
	return true;
}

static enum mail_log_kind read_postfix_client(struct slice text, struct mail_log_line *line)
{
	struct slice rest;

	if (find(text, ", sasl_username=", &rest))
		line->mail.login = before_first(rest, ',');
	if (find(text, ", orig_queue_id=", &rest))
		line->original_id = before_first(rest, ',');
	/* With XFORWARD, a filter or a proxy has said where the mail came from. */
	if (find(text, ", orig_client=", &rest) && read_client(rest, line) &&
	    !slice_is_word(line->mail.client, "unknown"))
		return MAIL_LOG_CLIENT;
	return read_client(text, line) ? MAIL_LOG_CLIENT : MAIL_LOG_UNREADABLE;
}

static enum mail_log_kind read_sendmail_login(struct slice text, struct mail_log_line *line)
{
	if (!read_client(text, line) || !find(text, ", authid=", &text))
		return MAIL_LOG_UNREADABLE;
	line->mail.login = before_first(text, ',');
	return MAIL_LOG_LOGIN;
}

static enum mail_log_kind read_sendmail_arrival(struct slice text, struct mail_log_line *line)
{
	struct slice rest;

	if (find(text, ", nrcpts=", &rest) && take(&rest, "0,"))
		return MAIL_LOG_OTHER;
	/* The sender chooses the message id, which comes earlier, so only what follows the last daemon= is believed. */
	if (!find(text, ", daemon=", &text)) {
		line->mail.local = true;
		return find(text, ", relay=", &text) ? MAIL_LOG_ARRIVAL : MAIL_LOG_UNREADABLE;
	}
	while (find(text, ", daemon=", &text))
		continue;
	if (find(text, ", auth=", &rest) && !take(&rest, "NONE"))
		line->mail.login = slice_of("?");
	return find(text, ", relay=", &text) && read_client(text, line) ? MAIL_LOG_ARRIVAL : MAIL_LOG_UNREADABLE;
}

static enum mail_log_kind read_sender(struct slice text, struct mail_log_line *line)
{
	if (!take_address(&text, &line->mail.sender))
		return MAIL_LOG_UNREADABLE;
	if (!take(&text, ", size="))
		return take(&text, ", status=") ? MAIL_LOG_OTHER : MAIL_LOG_UNREADABLE;
	text = slice_skip(text, before_first(text, ',').len);
	if (take(&text, ", class="))
		return read_sendmail_arrival(text, line);
	return take(&text, ", nrcpt=") ? MAIL_LOG_SENDER : MAIL_LOG_UNREADABLE;
}

static enum mail_log_kind read_recipients(struct slice text, struct mail_log_line *line)
{
	struct slice address;
	const char *start = text.data;

	do {
		if (!take_address(&text, &address))
			return MAIL_LOG_UNREADABLE;
		/* What the client asked for, before aliases, is what a milter is shown. */
		if (take(&text, ", orig_to=")) {
			start = text.data;
			if (!take_address(&text, &address))
				return MAIL_LOG_UNREADABLE;
		}
	} while (!starts_like(text, ", ") && take(&text, ","));
	line->recipients = slice_make(start, (size_t)(text.data - start));
	if (!text.len)
		return MAIL_LOG_UNREADABLE;
	/* Sendmail names no mailer for the recipients of a message that it refused. */
	return take(&text, ", relay=") || find(text, ", mailer=", &text) ? MAIL_LOG_RECIPIENTS : MAIL_LOG_OTHER;
}

enum mail_log_kind mail_log_parse(struct slice text, struct mail_log_line *line_r)
{
	*line_r = (struct mail_log_line){ 0 };
	text = slice_trim(text);
	if (!text.len)
		return MAIL_LOG_OTHER;
	if (text.data[0] == '\xef')
		text = without_byte_order_mark(text);

	/* `journalctl -o cat` gives the message alone. */
	struct slice message = text;
	bool headed = take_heading(&message, line_r);

	if (headed)
		text = message;
	if (take(&text, "AUTH=server, relay="))
		return read_sendmail_login(text, line_r);
	if (!take_queue_id(&text, &line_r->mail.queue_id))
		return headed ? MAIL_LOG_OTHER : MAIL_LOG_UNREADABLE;
	if (take(&text, "to="))
		return read_recipients(text, line_r);
	if (take(&text, "from="))
		return read_sender(text, line_r);
	if (take(&text, "client="))
		return read_postfix_client(text, line_r);
	if (take(&text, "uid=")) {
		line_r->mail.local = true;
		return MAIL_LOG_CLIENT;
	}
	if (take(&text, "removed") || take(&text, "discarded") || take(&text, "milter-reject: END-OF-MESSAGE") ||
	    take(&text, "milter-discard: ") || take(&text, "Milter: data, reject=") ||
	    take(&text, "Milter: data, discard"))
		return MAIL_LOG_END;
	return MAIL_LOG_OTHER;
}

static uint64_t moment_without_year(const char *text, uint64_t now)
{
	time_t latest = (time_t)((now + DAY) / SECOND);
	struct tm written;

	if (!localtime_r(&latest, &written) || !strptime(text, "%b %d %T", &written))
		return 0;
	/* The 29th of February may be eight years back. */
	for (int years = 0; years <= 8; years++, written.tm_year--) {
		struct tm tried = written;

		tried.tm_isdst = -1;

		time_t seconds = mktime(&tried);

		if (seconds > 0 && seconds <= latest && tried.tm_mday == written.tm_mday)
			return (uint64_t)seconds * SECOND;
	}
	return 0;
}

uint64_t mail_log_moment(struct slice time, uint64_t now)
{
	struct tm written = { .tm_isdst = -1 };
	char text[64];

	if (!time.len || !slice_copy(time, text, sizeof(text)))
		return 0;
	if (!ascii_is_digit(text[0]))
		return moment_without_year(text, now);

	const char *rest = strptime(text, "%F", &written);

	if (!rest || !*rest || !(rest = strptime(rest + 1, "%T", &written)))
		return 0;

	bool zoned = strptime(rest + strspn(rest, ".,0123456789"), "%z", &written);
	long offset = written.tm_gmtoff;
	time_t seconds = zoned ? timegm(&written) - offset : mktime(&written);

	return seconds > 0 ? (uint64_t)seconds * SECOND : 0;
}
