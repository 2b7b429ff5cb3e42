/*
 * Decides what happens to one message after another, as an MTA shows them step by step. It knows nothing of the milter
 * protocol. A view is needed only during the call that takes it. For one thread at a time.
 */
#pragma once

#include "blocklist/mail/envelope.h"
#include "blocklist/state/audit/record.h"
#include "blocklist/verdict/counters.h"
#include "blocklist/verdict/reply.h"

/*
 * Past any of these, From, Sender and Reply-To headers count as a failed lookup. The first two are for one header, and
 * lie below where Postfix silently cuts it. The last is for all of them, and past it they are no longer read.
 */
#define MESSAGE_HEADER_ADDRESSES_MAX 1000
#define MESSAGE_HEADER_MAX 56000
#define MESSAGE_HEADERS_MAX 250000
/* Where each recipient is judged apart, the most that the addresses times the recipients may come to. */
#define MESSAGE_HEADER_LOOKUPS_MAX 100000

struct message;

/* What a trigger counts: a message that a list has acted on, or if the record names no list, one that was sent. */
struct outcome {
	const struct audit_record *record; /* with the addresses that were looked up */
	uint32_t count; /* 1, or the recipients to whom it was sent */
	struct slice instance; /* the sink's */
};

/* Where verdicts are reported, and who asks SPF. `audit` and `outcome` must not wait. */
struct verdict_sink {
	struct counters *counters;
	struct audit_id (*audit)(void *context, const struct audit_record *record);
	void *context;
	hit_visitor *hit; /* shown each entry that matched, once for a message; may be NULL */
	enum spf_result (*prove)(void *context, const struct config *config,
				 const struct envelope *mail); /* may wait */
	void (*outcome)(void *context, const struct outcome *outcome); /* may be NULL if there are no triggers */
	struct slice instance; /* names the message, if the MTA shows each recipient as a message of its own */
	bool discards_all; /* the MTA cannot discard for one recipient, so such a verdict becomes `reject` */
};

enum fate {
	FATE_CONTINUE,
	FATE_ACCEPT, /* the whole message, whose later steps are of no interest */
	FATE_REFUSE, /* this recipient, or at another step the message */
	FATE_DISCARD,
};

/* What to do to a message that is accepted at its end. */
struct modifications {
	size_t forged_tags; /* how many TAG_HEADERs to remove */
	bool add_tag, quarantine;
	bool logged; /* a list whose action is `log` has matched, and nothing stronger */
	struct tag tag;
	struct slice removed; /* recipients as seen, each ending in a NUL; valid until the next message */
	struct slice headers; /* to prepend, as "Name: value", likewise */
};

int message_create(const struct verdict_sink *sink, struct message **message_r, struct error *err);
void message_destroy(struct message **message);

/*
 * The steps. The first forgets the message before, and never refuses; its envelope has the sender as the client wrote
 * it, and is `local` if it was handed to Postfix's sendmail command. With FATE_REFUSE comes `reply_r`.
 */
enum fate message_begin(struct message *message, const struct view *view, const struct envelope *mail,
			struct slice parsed_sender);
enum fate message_recipient(struct message *message, const struct view *view, const struct mail_path *path,
			    struct slice queue_id, struct reply *reply_r);
void message_header(struct message *message, const struct view *view, struct slice name, struct slice value);
enum fate message_end(struct message *message, const struct view *view, struct slice queue_id, struct reply *reply_r,
		      struct modifications *modifications_r);
/* Logs the block that SPF's `pass` has lifted, of which there is no audit record. Returns the allow's list, or NULL. */
const struct list *message_log_lift(struct judge *judge, const struct envelope *mail);
/* Of the latest message. `bloomgate try` asks the milter for it with this SMTP command. */
#define MESSAGE_SPF_COMMAND "XBLOOMGATE SPF"
enum spf_result message_spf(const struct message *message);
