/* A question from one host to another, or its answer: one JSON object, published on a channel and never stored. */
#pragma once

#include "base/json.h"
#include "blocklist/fleet/link.h"

#define QUESTION_BYTES_MAX (64 * KIB)
#define ANSWER_BYTES_MAX (4 * MIB)
/* A host that takes longer to answer is missing. */
#define ANSWER_PATIENCE (2 * SECOND)

enum message_kind { MESSAGE_QUESTION, MESSAGE_ANSWER };

struct message {
	uint64_t from; /* the id of the line that asks, or of the host that answers */
	uint64_t number; /* of the question, on its line */
	json_t *body; /* an object, which the message owns */
};

void message_free(struct message *message);

/* Both fail for one that is too large. */
int message_encode(struct buf *out, enum message_kind kind, const struct message *message, struct error *err);
int message_decode(struct slice bytes, enum message_kind kind, struct message *message_r, struct error *err);

/* After this, the link serves only to receive what is sent to that host or line. */
int message_listen(struct link *link, enum message_kind kind, uint64_t id, struct error *err);
/* Returns 1 if somebody listens there, 0 if not, -1 on error. */
int message_send(struct link *link, enum message_kind kind, uint64_t to, struct slice bytes, struct error *err);
/* Replaces `bytes`. After ETIMEDOUT, the link can still be used. */
int message_receive(struct link *link, struct buf *bytes, struct error *err);
