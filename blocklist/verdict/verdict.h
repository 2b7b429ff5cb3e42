/* What the lists say of a mail. The milter, `check`, `why`, `replay` and every socket ask here. */
#pragma once

#include "blocklist/mail/address.h"
#include "blocklist/mail/rule.h"
#include "blocklist/mail/scope.h"
#include "blocklist/state/lists/view.h"
#include "blocklist/verdict/exempt.h"

/* Its texts are valid until the judge is used again. */
struct verdict {
	enum action action;
	enum role role;
	const struct list *list; /* NULL with ACTION_ACCEPT; valid while the view is held */
	struct slice entry;
	struct slice rule; /* of an entry of a `map`; else empty */
	struct slice scope; /* that decided; empty for the site */
	struct slice value; /* that matched, as it was given */
	bool by_hand, wrapped;
	bool cannot_permit; /* a listing for a scope, or a removal, has brought it about */
	bool shadow; /* the list is in shadow mode */
	bool turns_on_proof; /* SPF's `pass` gives the mail another fate than its other results do */
	bool awaits_proof; /* it is a `tempfail` only because SPF gave a temporary error */
	bool allow_failed; /* a list that could have let the mail pass failed */
	/* The strongest action, `allow` apart, of the lists whose lookup failed; ACTION_ACCEPT if none did. */
	enum action failed_action;
	const char *failure; /* the cause, if any list failed */
};

/* Working memory for one thread at a time, which is worth keeping between calls. */
struct judge;

int judge_create(struct judge **judge_r, struct error *err);
void judge_destroy(struct judge **judge);
/* A failure, lack of memory too, shows in the verdicts that it touches. This is the last one's cause. */
const struct error *judge_failure(const struct judge *judge);

/* What is asked besides the mail or the values. */
struct question {
	enum role role; /* of the values */
	struct slice scope; /* for values: the recipient, or its domain; where they are recipients, the sender */
	const struct list *only; /* if not NULL, no other list is asked. Only so is a by-name list asked. */
	bool with_shadow; /* lists in shadow mode count as the others do */
	unsigned skipped_roles; /* the parts of a mail that are not known */
	bool with_allows; /* for a mail: the allow lists that are in force are asked besides `only` */
};

/* It asks no DNS. While the mail's `spf` is SPF_UNASKED, an allowed envelope sender is taken as proved. */
void judge_mail(struct judge *judge, const struct view *view, const struct question *question,
		const struct envelope *mail, struct verdict *verdict_r);

/* What judge_mail() has just weighed, in parts. The first is given even where the recipient is exempt. */
enum part {
	PART_SENDER,
	PART_FIRM, /* the lists whose role has TRAIT_FIRM, which the first leaves out */
	PART_SHADOW, /* the lists in shadow mode, as if they acted */
	PART_WHOLE,
};

/* `headers`, unless it is NULL, gets each header that an entry prepends, with a NUL. */
void judge_part(struct judge *judge, enum part part, struct verdict *verdict_r, struct buf *headers);
/* Weighs the same mail again, now that SPF has been asked. */
void judge_prove(struct judge *judge, enum spf_result spf, struct verdict *verdict_r);
/* Whether a mail that was judged without a recipient may fare otherwise with one, although no list has scopes. */
bool judge_minds_recipient(const struct judge *judge);

/* How near an allow comes to lifting a block. */
enum lift {
	LIFT_NO_ALLOW,
	LIFT_NOT_HEEDED, /* the block's list does not exempt allowed mail, or the recipient is routed */
	LIFT_TOO_FAR, /* the block is of a nearer level */
	LIFT_NOT_ENVELOPE, /* it takes proof, and the allow matched only a header */
	LIFT_OUTRANKED, /* the block is more specific, or is the same entry and was made later */
	LIFT_IF_PROVED,
	LIFT_ALWAYS,
};

/* The block that decides that mail, or the first value, unless its sender is proved; and the allow that comes nearest.
 */
enum lift judge_conflict(struct judge *judge, struct verdict *block_r, struct verdict *allow_r);
/* The exception that says OK for that mail. False if there is none. */
bool judge_find_ok(const struct judge *judge, struct verdict *verdict_r);
/* Shows each entry that ended a list's search in that call, exceptions too, with the scope that it is listed for. */
typedef void hit_visitor(void *context, const char *list, struct slice scope, struct slice entry);
void judge_each_hit(const struct judge *judge, hit_visitor *visit, void *context);
/* The first two addresses in headers that a blocklist matched, other than those two. What is lacking is empty. */
void judge_other_headers(const struct judge *judge, struct slice from, struct slice deciding,
			 struct slice others_r[OTHER_HEADERS_MAX]);

/* For values of which nothing else is known, so no exemption applies but `allowed`. Hundreds at a time are fastest. */
void judge_values(struct judge *judge, const struct view *view, const struct question *question,
		  const struct slice *values, size_t count, struct verdict *verdicts_r);

static inline void judge_addresses(struct judge *judge, const struct view *view, enum role role,
				   const struct slice *addresses, size_t count, struct verdict *verdicts_r)
{
	judge_values(judge, view, &(struct question){ role }, addresses, count, verdicts_r);
}

/* Whether a list that failed could have changed what happens to the mail. */
bool verdict_in_doubt(const struct verdict *verdict);

/* Whether a list that failed could have changed the verdict at all, if only from `accept` to `log`. */
bool verdict_is_unknown(const struct verdict *verdict);

/* Appends the line that `check` gives, and the one that `check --json` and the control socket give. */
void verdict_append_text(struct buf *out, struct slice address, const struct verdict *verdict);
void verdict_append_json(struct buf *out, struct slice address, const struct verdict *verdict);

/* Its action, list, entry and scope. NULL if memory runs out. */
json_t *verdict_json(const struct verdict *verdict);
/* Appends "the entry E of the list L, for SCOPE". It must have a list. */
void verdict_append_entry(struct buf *out, const struct verdict *verdict);

/* What one list says of one value: the entry that ends its search. Its texts are valid until the judge is used again.
 */
struct finding {
	enum key_state state; /* KEY_ABSENT if no entry does */
	struct slice entry;
	bool by_hand, wrapped;
	bool is_ok; /* an exception that also ends the lists that come after this one */
	bool cannot_permit;
	enum action action; /* ACTION_ACCEPT for an exception */
	struct slice rule;
	struct slice listed_for; /* the listing's scope */
	struct slice scope; /* that, or the list's own if it is nearer */
	unsigned kind; /* of the key that found it */
	uint64_t made_at; /* 0 unless a person made it */
};

/* For the site. */
int judge_list(struct judge *judge, const struct view *view, const struct list *list, struct slice value,
	       struct finding *finding_r, struct error *err);
/* For those scopes; with a place among them, for that level alone, and with SIZE_MAX for the level that decides. */
int judge_list_for(struct judge *judge, const struct view *view, const struct list *list, struct slice value,
		   const struct scopes *scopes, size_t place, struct finding *finding_r, struct error *err);
/* The other mailbox to which a recipient leads, as an alias or by a route; or an empty one. */
struct address judge_mailbox(const struct config *config, struct slice recipient);
/* The scopes that hold the other party of a mail, for a list with those roles. */
void judge_scopes(const struct config *config, unsigned roles, struct slice party, struct scopes *scopes_r);
