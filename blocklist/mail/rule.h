/* What one entry of a `map` list does: the right-hand side of a line of an access map. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/action.h"

/* An SMTP reply has 512 bytes, for the code, the reference and Sendmail's copy of the recipient too. */
#define REPLY_WORDS_MAX 400

struct rule {
	enum action action; /* ACTION_ACCEPT makes the entry an exception */
	bool is_ok; /* such an exception that also ends the lists that come after its own */
	char code[4], status[12]; /* empty for the action's usual ones */
	struct slice text; /* with ACTION_TAG, the whole header */
	struct slice verb; /* its first word as it was written, also if that is not understood */
};

/* Reads Postfix's and Sendmail's spellings. Returns NULL, or a constant phrase that says why a milter cannot do it. */
const char *rule_parse(struct slice text, struct rule *rule_r);
/* Appends the one spelling by which it is stored. True if its text had to be cut, or made printable ASCII. */
bool rule_append(struct buf *out, const struct rule *rule);
