/* What an MTA is told of a verdict, through the milter or the socketmap. */
#pragma once

#include "blocklist/verdict/verdict.h"

#define TAG_HEADER "X-Bloomgate"
#define REPLY_AWAITS_PROOF "The sender's SPF record could not be looked up; try again later"
#define REPLY_FAILED "The block lists could not be checked; try again later"

/* An SMTP reply, in printable ASCII. */
struct reply {
	char code[4], status[12];
	char text[600];
};

/* Applies `on-error`. False if the mail must be deferred; else `action_r` is what to do with it. */
bool reply_settle(const struct verdict *verdict, const struct config *config, enum action *action_r);

/* For ACTION_REJECT and ACTION_TEMPFAIL: the entry's own code and words, else the list's, else the usual ones. */
void reply_for_verdict(const struct verdict *verdict, struct reply *reply_r);
void reply_add_reference(struct reply *reply, const char *reference);

struct reply_line {
	char text[sizeof(struct reply) + 2];
};

/* The two codes and the text. */
struct reply_line reply_line(const struct reply *reply);
/* For a lookup that failed. */
void reply_failure(struct reply *reply_r);

/* The value of TAG_HEADER, which also serves as the reason for a quarantine. */
struct tag {
	char text[128];
};

struct tag reply_tag(const char *list, const char *reference);
