/* One list, asked by its name in the place of one of Postfix's access tables. */
#pragma once

#include "blocklist/verdict/message.h"

struct named_request {
	struct slice list;
	struct envelope mail;
	struct slice reverse_name; /* of the client, which may not be verified */
	bool has_sender; /* MAIL FROM has come, so an empty sender is the null sender */
};

/* Appends the action, as one line, and audits it. True if it prepends our own header. It may wait for SPF. */
bool named_answer(const struct verdict_sink *sink, const struct view *view, const struct named_request *request,
		  struct buf *out);
