/* Finds the address in what an MTA or a person gives: past names, brackets, routes, comments, quotes and spaces. */
#pragma once

#include "base/slice.h"

/* An MTA takes no longer line. */
#define MAILBOX_WRITTEN_MAX 2048

/* What had to be overlooked. A sender is matched all the same; an entry is refused. */
enum mailbox_flaw {
	MAILBOX_SOUND,
	MAILBOX_SPACES,
	MAILBOX_SEVERAL,
	MAILBOX_UNBALANCED,
	MAILBOX_PUNCTUATION,
};

struct mailbox {
	struct slice local, domain; /* in their own case, unquoted; without an @, all is `local` */
	bool has_at;
	bool bracketed;
	bool wildcard; /* the local part has a * or ? outside quotes */
	enum mailbox_flaw flaw;
};

/* Takes linear time. The result points into `scratch`, which must be as long as the text. */
struct mailbox mailbox_parse(struct slice text, char *scratch);

/* The same, and then makes what an MTA would of a sender that has no proper @, or has text after its domain. */
struct mailbox mailbox_parse_sender(struct slice text, char *scratch);
