/* The words by which a file says whom it means to block: in the names of sections, columns and keys, and in cells. */
#pragma once

#include "base/slice.h"

enum list_sense { LIST_UNNAMED, LIST_BLOCKS, LIST_ALLOWS };

/* Whether the whole text names a kind of list: "blacklist", "Safe senders", "whitelist_from". */
enum list_sense list_named(struct slice text);
/* The same for a section or a key, which may have other words too: "customer_whitelist". */
enum list_sense list_named_in(struct slice text);

/* Whether a list of that sense is the opposite of the one being loaded. */
static inline bool list_is_opposite(enum list_sense sense, bool allows)
{
	return sense == (allows ? LIST_BLOCKS : LIST_ALLOWS);
}

enum column_sense {
	COLUMN_UNKNOWN,
	COLUMN_NAMELESS, /* it has only a number */
	COLUMN_BLOCKS, /* yes means "block": blocked, doNotEmail */
	COLUMN_SUSPECTS, /* yes is one reason among others to block: spam, bounced */
	COLUMN_ALLOWS, /* yes means "do not block": subscribed, whitelisted */
	COLUMN_ENABLES, /* yes may mean either: enabled, active */
	COLUMN_DISABLES, /* its opposite: disabled, deleted */
	COLUMN_STATUS,
	COLUMN_TYPE,
	COLUMN_WEIGHT,
};

enum column_sense column_sense(struct slice text);

/* What a cell says of its row. The last two are a yes and a no that may mean either. */
enum vote { VOTE_OTHER, VOTE_EMPTY, VOTE_BLOCK, VOTE_SPARE, VOTE_ON, VOTE_OFF, VOTES };

/* Blank, or a database's word for that: "NULL", "n/a". */
bool cell_is_empty(struct slice value);
/* "0", "0000-00-00 00:00:00" */
bool cell_is_zero(struct slice value);
enum vote cell_vote(enum column_sense sense, struct slice value);
/* As list_named(), but a status such as "not blocked" is only a vote. */
enum list_sense cell_names_list(enum column_sense sense, struct slice value);

/* Whether a threat feed's type is no sender or domain. Beside a column such as "email", `url` only describes. */
bool type_is_no_sender(struct slice type, bool entries_are_any_indicator);
/* "value", "indicator" */
bool names_any_indicator(struct slice name);
/* "user", "local_part" */
bool names_local_part(struct slice name);
/* Whether it says something of its row, as "phishing" or "yes" does. */
bool is_known_value(struct slice value);

/* `-5`, or rspamd's `SYMBOL:-2.5`. */
bool is_negative_weight(struct slice word);
