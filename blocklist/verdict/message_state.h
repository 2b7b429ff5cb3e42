/* What message.c gathers step by step, and message_decision.c acts on. */
#pragma once

#include "blocklist/verdict/message.h"
#include "blocklist/verdict/precedence.h"

/* A verdict, copied so that it outlives its view. Its spans are in the message's `text`. */
struct match {
	enum action action;
	enum role role;
	bool by_hand, shadow;
	bool prepends; /* its `tag` is a header of the entry's own */
	char list[LIST_NAME_MAX + 1];
	struct span entry, scope, header_address, other_headers[OTHER_HEADERS_MAX];
	struct span reply; /* the bytes of a struct reply, as far as its text goes */
	struct span headers; /* that any entry prepends */

	enum action failed_action;
	bool allow_failed;
};

struct recipient {
	struct span seen, address;
	bool exempt;
	struct match sender, own, shadow; /* the verdict's parts; `own` is PART_FIRM */
	bool turns_on_proof, proof_logged;
	bool removed, split_off; /* at the end: for its own sake, or because the others still get the mail */
};

/* The addresses in some headers. */
struct header_set {
	bool wanted, unread;
	struct buf text, ends; /* the latter says where each ends, as size_t */
	struct buf slices; /* at the end of the message */
	size_t bytes; /* of the headers */
};

struct message {
	struct verdict_sink sink;
	struct judge *judge;
	struct search search;
	struct buf scratch;

	struct config *config; /* as it was when the message began */
	struct envelope mail; /* without a recipient, and with the sender as it was seen, without brackets */
	struct buf mail_text;
	bool removes_tags, allow_counted;
	bool out_of_memory;
	struct buf text;
	struct span sender_address;
	struct recipient anyone; /* the verdict for a recipient of whom no list knows */
	struct buf hits; /* that the sink has been shown: checksums, as uint64_t */
	struct buf counted; /* the lists of which it has had an outcome, each with a NUL */

	struct header_set headers, from;
	struct buf first_from; /* for the audit trail */
	size_t forged_tags;

	/* Those that were not refused at once. */
	struct recipient *recipients;
	size_t recipient_count, recipient_capacity;
	struct buf prepended;
};

static inline struct slice message_text(const struct message *message, struct span span)
{
	return span_in(&message->text, span);
}

/* True if the recipient is refused at RCPT TO, or would be but for shadow mode. It is then audited. */
bool message_refuses_at_once(struct message *message, const struct recipient *recipient, struct slice queue_id,
			     struct reply *reply_r);
/* What message_end() does once every verdict is in. */
enum fate message_decide(struct message *message, struct slice queue_id, struct reply *reply_r,
			 struct modifications *modifications_r);
