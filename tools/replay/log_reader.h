/* Joins the lines of a mail log into envelopes, in memory that does not grow with the log. */
#pragma once

#include "base/error.h"
#include "blocklist/mail/envelope.h"
#include "tools/replay/mail_log.h"

/* How many messages are remembered that wait for their first delivery, and how many that have had one. */
#define LOG_READER_WAITING_MAX 100000
#define LOG_READER_DELIVERED_MAX 20000

struct log_counts {
	uint64_t lines, unreadable;
	uint64_t messages, recipients;
	uint64_t untraced; /* deliveries of mail whose arrival the log does not show, or showed too long before */
};

/* Is shown each recipient of an accepted message once, however often delivery was tried. Returns 0 or -1. */
typedef int logged_mail_visitor(void *context, struct slice time, const struct envelope *mail, struct error *err);

struct log_reader;

int log_reader_create(logged_mail_visitor *visit, void *context, struct log_reader **reader_r, struct error *err);
void log_reader_destroy(struct log_reader **reader);

/* Takes any bytes, cut anywhere. Fails only if the visitor does, or memory runs out. */
int log_reader_read(struct log_reader *reader, struct slice bytes, struct error *err);
/* Ends a file, whose last line may lack its newline. Messages that are under way go on in the next. */
int log_reader_end_file(struct log_reader *reader, struct error *err);

const struct log_counts *log_reader_counts(const struct log_reader *reader);
