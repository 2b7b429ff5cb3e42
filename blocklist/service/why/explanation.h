/* All that is known of a value or of a past verdict. Its texts end in a NUL, and its lists are those of the view. */
#pragma once

#include "base/arena.h"
#include "blocklist/service/why/query.h"
#include "blocklist/verdict/verdict.h"

enum standing { STANDING_IN_FORCE, STANDING_SUPERSEDED, STANDING_WITHDRAWN, STANDING_EXPIRED, STANDING_NOT_ENFORCED };

/* One version of what was said of an entry by hand. */
struct past_listing {
	struct listing listing;
	enum standing standing;
	struct past_listing *next;
};

struct past_load {
	uint64_t time, entries;
	struct slice step, source, author, checksum;
	struct past_load *next;
};

/* Who, or which load, put an entry in a list. */
struct origin {
	enum { ORIGIN_UNTOLD, ORIGIN_HAND, ORIGIN_FEED } kind;
	struct past_listing *listing; /* NULL if it is no longer remembered */
	/* Oldest first. A feed keeps no origin for each entry, so there are several where runs have been merged. */
	struct past_load *loads;
};

struct level_finding {
	struct slice scope, entry;
	enum key_state state;
	struct level_finding *next;
};

/* What one list has to say. */
struct list_report {
	const struct list *list;
	bool shadow;
	struct slice error; /* why it cannot be read */
	struct finding finding;
	struct origin origin;
	struct level_finding *levels; /* nearest first, if a scope was asked about */
	struct past_listing *history; /* for each entry, newest first */
	struct list_report *next;
};

struct role_verdict {
	enum role role;
	struct verdict verdict; /* of its texts, only `entry` and `scope` */
	struct role_verdict *next;
};

struct past_verdict {
	struct audit_record record;
	struct slice host; /* that has it; empty for this one */
	bool feed_differs, settings_differ; /* those of its list, between that host and this one */
	struct past_verdict *next;
};

/* An allow that matches, and does not lift the deciding block or does so only with proof. */
struct idle_allow {
	const struct list *list; /* NULL if there is none */
	struct slice entry, scope;
	const char *cause; /* a phrase to follow its name */
};

/* A command that would undo a listing. */
struct advice {
	struct slice purpose, entry, scope, command;
	const char *verb;
	const struct list *list;
	struct advice *next;
};

/* The request that would turn the verdict round. */
struct remedy_advice {
	const char *request; /* NULL if neither fits */
	struct slice query, scope, command;
};

/* For a reference whose record is not here. */
struct whereabouts {
	struct audit_id id;
	bool elsewhere, expired, unanswered;
	struct slice host; /* if this host has heard of it */
};

/* { 0 } is an empty one. */
struct explanation {
	struct arena arena;
	enum query_kind kind;
	bool confined; /* to what a caller with a scope may see */
	struct slice error; /* why a part of it is missing */

	struct whereabouts *whereabouts; /* if not NULL, there is nothing else */
	struct audit_record *record; /* if a reference was asked about */
	struct slice record_host; /* empty for this one */
	bool list_differs; /* on that host, so this one's verdicts may not be its */
	struct origin record_origin; /* that its entry had then */
	struct idle_allow record_allow; /* for that mail, as the lists stand now */
	struct verdict record_now; /* likewise; of its texts, only `entry` and `scope` */

	struct slice value;
	bool shadow; /* all mail passes */
	struct role_verdict *verdicts; /* NULL if the caller may see only the record */
	struct role_verdict deciding;
	struct idle_allow allow;
	bool assumes_proof; /* the value is allowed, and real mail may need SPF for that */
	struct list_report *lists;
	struct past_verdict *sent, *received;
	struct advice *advice; /* that for the deciding listing comes last */
	struct remedy_advice remedy;
	struct slice release; /* the MTA's command, for mail that was held */
	struct explanation *next; /* of another reference in the text, or another record of the queue ID */
};

void explanation_free(struct explanation *explanation);
/* As `why --json` prints it; docs/complaints.md lists the keys. NULL if memory runs out. */
json_t *explanation_json(const struct explanation *explanation);
/* One of its records, with `host` unless that is empty. */
json_t *explanation_record_json(const struct audit_record *record, struct slice host, bool confined);

const char *standing_name(enum standing standing);
const char *finding_state_name(enum key_state state);

static inline bool is_same_listing(const struct past_listing *a, const struct past_listing *b)
{
	return a && b && a->listing.clock == b->listing.clock && listing_has_same_row(&a->listing, &b->listing);
}
