/* What message.c gathers step by step, and message_decision.c acts on. */
#pragma once

#include "blocklist/verdict/message.h"

/* A piece of the message's `text`, which may move. */
struct span {
	size_t at, len;
};

/* The strongest verdict so far on a sender or a recipient, copied so that it outlives its view. */
struct match {
	enum action action;
	enum role role;
	bool by_hand;
	char list[LIST_NAME_MAX + 1];
	struct span entry, words, header_address;

	/* As in struct verdict, over all its lookups. */
	enum action failed_action;
	bool allow_failed;
};

struct recipient {
	struct span seen;
	bool exempt;
	struct match match;
};

struct message {
	struct message_outlet outlet;
	struct judge *judge;
	struct search search;
	struct buf scratch;

	struct config *config; /* as it was when the message began */
	union mail_client client;
	bool local, checks_sender, removes_tags;
	bool out_of_memory;
	struct buf text;
	struct span sender;
	struct match sender_match;
	size_t header_bytes, forged_tags;

	/* Those that were not refused at once. */
	struct recipient *recipients;
	size_t recipient_count, recipient_capacity;
};

static inline struct slice message_text(const struct message *message, struct span span)
{
	return slice_make(buf_slice(&message->text).data + span.at, span.len);
}

/* Of two lists that match, the stronger action wins, and then the first by name. */
static inline bool match_yields_to(const struct match *match, enum action action, const char *list)
{
	return action != match->action ? action > match->action : strcmp(list, match->list) < 0;
}

/* True if the recipient is refused at RCPT TO, or would be but for shadow mode. It is then audited. */
bool message_refuses_at_once(struct message *message, const struct recipient *recipient, struct slice queue_id,
			     struct reply *reply_r);
