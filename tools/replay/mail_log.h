/* One line of a Postfix or Sendmail log, as syslog, the journal or the MTA itself writes it. */
#pragma once

#include <stdint.h>

#include "blocklist/mail/envelope.h"

enum mail_log_kind {
	MAIL_LOG_UNREADABLE, /* no log line, or one of the kinds below that is cut short */
	MAIL_LOG_OTHER, /* it says nothing of a message's envelope */
	MAIL_LOG_CLIENT, /* Postfix begins a message: client, client_name, login; or `local` */
	MAIL_LOG_SENDER, /* Postfix has accepted it: sender */
	MAIL_LOG_ARRIVAL, /* Sendmail says both in one line */
	MAIL_LOG_LOGIN, /* Sendmail's process has authenticated a client: client, login. It has no queue_id. */
	MAIL_LOG_RECIPIENTS, /* a delivery was tried, or is queued: recipients */
	MAIL_LOG_END, /* the message has left the queue, or was refused */
};

/* The slices point into the line, and are empty where it does not say. */
struct mail_log_line {
	struct slice time, host, process;
	struct envelope mail; /* Sendmail may log that a client had logged in, and not as whom: the login is then "?" */
	struct slice original_id; /* of the message that a content filter hands back as this one */
	struct slice recipients; /* for mail_log_next_recipient() */
};

/* Takes any bytes. */
enum mail_log_kind mail_log_parse(struct slice text, struct mail_log_line *line_r);

/* Takes the next address, without its brackets, off `rest`. False when there is none. */
bool mail_log_next_recipient(struct slice *rest, struct slice *address_r);

/* The moment that a line's `time` names, or 0. One without a year is the latest that is not ahead of `now`. */
uint64_t mail_log_moment(struct slice time, uint64_t now);
