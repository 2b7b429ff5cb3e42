/* What the lists say of an address. The milter, `check`, `why`, the control socket and the socketmap all ask here. */
#pragma once

#include "blocklist/lists/view.h"

struct verdict {
	enum action action;
	const struct list *list; /* NULL with ACTION_ACCEPT; valid while the view is held */
	struct slice entry; /* valid until the judge is used again */
	bool by_hand, wrapped;
	/* The strongest action, `allow` apart, of the lists whose lookup failed; ACTION_ACCEPT if none did. */
	enum action failed_action;
	bool allow_failed;
	const char *failure; /* the cause, if any list failed; valid like `entry` */
};

/* Working memory for one thread at a time, which is worth keeping between calls. */
struct judge;

int judge_create(struct judge **judge_r, struct error *err);
void judge_destroy(struct judge **judge);

/*
 * Judges addresses in one role; hundreds at a time are much faster than one. Only ROLE_ENVELOPE can give ACTION_ALLOW.
 * A failure, lack of memory too, shows in the verdicts that it touches, and judge_failure() gives the last one's cause.
 */
void judge_addresses(struct judge *judge, const struct view *view, enum role role, const struct slice *addresses,
		     size_t count, struct verdict *verdicts_r);
const struct error *judge_failure(const struct judge *judge);

/* Whether a list that failed could have changed what happens to the mail. */
bool verdict_in_doubt(const struct verdict *verdict);

/* Whether a list that failed could have changed the verdict at all, if only from `accept` to `log`. */
bool verdict_is_unknown(const struct verdict *verdict);

/* Appends the line that `check` gives, and the one that `check --json` and the control socket give. */
void verdict_append_text(struct buf *out, struct slice address, const struct verdict *verdict);
void verdict_append_json(struct buf *out, struct slice address, const struct verdict *verdict);

/* What one list says of one address: the entry that ends its search. */
struct finding {
	enum mark mark; /* MARK_ABSENT if no entry does */
	struct slice entry; /* valid until the judge is used again */
	bool by_hand, wrapped;
};

int judge_list(struct judge *judge, const struct view *view, const struct list *list, struct slice address,
	       struct finding *finding_r, struct error *err);
