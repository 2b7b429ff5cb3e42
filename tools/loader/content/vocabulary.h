/* The words by which a file says whom it means to block. docs/rows.md lists them all. */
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

enum column_meaning {
	COLUMN_BLOCKS = 1 << 0, /* yes means "blocked" */
	COLUMN_SPARES = 1 << 1, /* no does */
	COLUMN_SWITCH = 1 << 2, /* with either: it is about being listed, in an allow list too */
	COLUMN_REASON = 1 << 3, /* with the first: it is one reason among others, such as `bounced` */
	COLUMN_EXACT = 1 << 4, /* with either: the name says nothing else */
	COLUMN_STATES = 1 << 5,
	COLUMN_TYPES = 1 << 6,
	COLUMN_ACTIONS = 1 << 7,
	COLUMN_SCORE = 1 << 8,
	COLUMN_PROSE = 1 << 9, /* a sender may have written it */
	COLUMN_NOTE = 1 << 10,
};

enum cell_meaning {
	CELL_EMPTY = 1 << 0,
	CELL_YES = 1 << 1,
	CELL_NO = 1 << 2,
	CELL_DATE = 1 << 3,
	CELL_NEGATIVE = 1 << 4,
	/* The words of states, actions and types. */
	CELL_BLOCKED = 1 << 5,
	CELL_SPARED = 1 << 6,
	CELL_NAMES_LIST = 1 << 7, /* with one of those two */
	CELL_ON = 1 << 8,
	CELL_OFF = 1 << 9,
	CELL_ACTION = 1 << 10,
	CELL_VERB = 1 << 11, /* an action that is no reply code */
	CELL_REJECT = 1 << 12,
	CELL_NO_SENDER = 1 << 13,
	CELL_INDICATOR = 1 << 14, /* the type of a threat feed's row that is neither an entry nor an IP address */
	CELL_IP = 1 << 15,
	CELL_NEUTRAL = 1 << 16,
	CELL_WORDS = (1 << 17) - CELL_BLOCKED,
	CELL_PHRASE = 1 << 17, /* it may as well be a name or a note: "Trusted Sender", "checked" */
	/* So that the union over a column shows what all of its cells are. */
	CELL_NOT_YES_NO = 1 << 18,
	CELL_NOT_WORD = 1 << 19,
	CELL_TEXT = 1 << 20, /* neither of those, nor a date */
};

/* Each gives bits of its enum. */
unsigned column_meaning(struct slice text);
unsigned cell_meaning(struct slice value);

/* Blank, or a database's word for that: "NULL", "n/a". */
bool cell_is_empty(struct slice value);
/* "0", "0000-00-00 00:00:00" */
bool cell_is_zero(struct slice value);
/* `-5`, or rspamd's `SYMBOL:-2.5`. */
bool is_negative_weight(struct slice word);
