/* What one entry of a `map` list does: the right-hand side of a line of an access map. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/action.h"

/* An SMTP reply has 512 bytes, for the code, the reference and Sendmail's copy of the recipient too. */
#define REPLY_WORDS_MAX 400

/* What Postfix answers for an action that it cannot carry out. */
#define RULE_MISCONFIGURED "451 4.3.5 Server configuration error"

struct rule {
	enum action action; /* ACTION_ACCEPT makes the entry an exception */
	bool is_ok; /* such an exception that also ends the lists that come after its own */
	bool is_restriction; /* it names restrictions or classes of Postfix's, which may permit mail */
	char code[4], status[12]; /* empty for the action's usual ones */
	struct slice text; /* with ACTION_TAG, the whole header */
	struct slice verb; /* its first word as it was written, also if that is not understood */
};

/* Reads Postfix's and Sendmail's spellings. Returns NULL, or a constant phrase that says why a milter cannot do it. */
const char *rule_parse(struct slice text, struct rule *rule_r);
/* Reads any text as Postfix would, but not its codes. What only Postfix can carry out counts as ACTION_LOG. */
void rule_parse_as_postfix(struct slice text, struct rule *rule_r);
/* Whether a person may give it to a list that Postfix asks by name. A slip such as REJCT is taken for no class. */
bool rule_suits_postfix(struct slice text);
/* Whether the rule of a pattern has $1 or the like. */
bool rule_has_group(struct slice text);
/* Appends the one spelling by which it is stored. True if its text had to be cut, or made printable ASCII. */
bool rule_append(struct buf *out, const struct rule *rule);
