/* What the files of the judge share: judge.c says what is asked, round.c asks the lists, and judge_decision.c decides.
 */
#pragma once

#include "blocklist/verdict/levels.h"
#include "blocklist/verdict/precedence.h"

struct judge {
	struct lookup lookup;
	struct scopes scopes;
	struct buf hits; /* struct hit */
	struct buf texts, addresses; /* theirs */
	struct buf firsts; /* size_t: the place of the first hit on each value, from 1; for a mail there is only one */
	struct weighing weighing;
	enum spf_result spf;
	bool needs_no_proof;
	bool out_of_memory;
	char client[NETWORK_TEXT_MAX];
};

/* One role's values on their way to the lists. */
struct round {
	const struct view *view;
	const struct envelope *mail; /* NULL if each value stands alone */
	const struct list *only;
	unsigned skipped_roles;
	enum role role;
	const struct slice *values;
	size_t count;
	bool skips_allows; /* they could change nothing, unless their section says whom they exempt */
	bool only_blocks;
	bool with_allows; /* besides `only` */
	bool only_allows; /* this round is for those */
	bool by_route; /* the scopes are those at the end of the recipient's route, and only their own blocks count */
	bool postfix_tags; /* this round is for Postfix's tables, in which the site's delimiters hold for senders too */
};

/* Puts the values to each list that the round is for, and adds what they find to the judge's hits. */
void round_ask(struct judge *judge, struct round round, enum role role, const struct slice *values, size_t count);
/* Notes that the list could not be asked about that value. */
void round_add_failure(struct judge *judge, const struct round *round, size_t value, const struct list *list);
