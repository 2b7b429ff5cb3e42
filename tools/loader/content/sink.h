/* What a format's reader is told, and where it puts its items. */
#pragma once

#include "store/bulk/run.h"

struct feed_options {
	const char *format, *column; /* NULL: from the content */
	bool allows; /* the list's action is `allow`, which turns an access map round */
	bool force; /* read even a web page, or a table of which --where takes nothing */
	bool all_rows; /* no column stops the load, as with `force` */
	bool skips_no_row; /* a row that would be skipped or excepted stops the load instead */
	const char *encoding, *sheet; /* NULL: from the content */
	char *const *where; /* each is COLUMN=VALUE[,VALUE...], and a row must meet them all */
	size_t where_count;
	unsigned roles; /* that the list checks; 0 counts as the envelope */
	bool patterns; /* they are entries. No reader looks at this, so it changes the meaning of no other line. */
	bool is_map; /* each entry has its own action */
	bool no_subdomains; /* a bare domain stands for itself only */
	bool by_name; /* Postfix asks the list, so any action of Postfix's will do */
	bool is_table; /* the format is Postfix's too, so keys and actions stay as they were written */
	const char *null_key; /* of such a table, or NULL for <> */
	struct phrases *phrases; /* keeps why a pattern does not compile; may be NULL */
	bool is_sole_input; /* the source's own: no other file can have the rows that --where asks for */
	bool may_be_cut; /* nothing but the end of a connection ended the input */
	/* The reader's own: USER of --column USER@DOMAIN, or LAST of FIRST..LAST. */
	const char *partner_column;
	bool partner_is_local;
};

/* Something that stands where an entry should. Comments, blank rows, titles and headers give none. */
struct feed_item {
	struct slice text; /* UTF-8, trimmed and unquoted, for digest_parse() and then entry_parse() */
	uint64_t line;
	enum key_state state; /* KEY_LISTED or KEY_EXCEPTED */
	const char *skipped; /* if not NULL, a constant phrase: why the format's own rules leave it out */
	bool is_key; /* in an export: the text is a key of the declared digest, in 32 hex digits */
	/* It is stored, but its line is counted by another item. If it is no valid entry, it is dropped in silence. */
	bool uncounted;
	enum item_form { ITEM_ENTRY, ITEM_RULE, ITEM_PATTERN, ITEM_TRAITS } form; /* the others are rule_items.h's */
	bool is_exported; /* it is spelt as a list had it, so it may be of any kind that the role takes */
	bool inert; /* it is skipped, but would have no effect on this list wherever it was used */
};

#define NEGATIVE_WEIGHT "its weight is negative, which speaks for the sender"

typedef int feed_visitor(void *context, const struct feed_item *item, struct error *err);

struct sink {
	feed_visitor *visit;
	void *context;
	struct error *err;
	uint64_t line; /* of the items that follow; and of the cause, when a reader fails */
	bool allows;
	unsigned roles; /* that the list checks; 0 counts as the envelope */
	bool is_map; /* each entry has its own action */
	bool no_subdomains; /* a bare domain stands for itself only */
	bool excepts; /* the section is named as the opposite kind of list, so it lists nothing */
	unsigned pairs; /* a bit for each sort of pair of IP addresses that the lines so far had */
	bool pairs_are_settled; /* the user has said that this is no table of ranges */
};

static inline int sink_entry(struct sink *sink, struct slice text, enum key_state state)
{
	state = sink->excepts ? KEY_EXCEPTED : state;
	return sink->visit(sink->context, &(struct feed_item){ text, sink->line, state }, sink->err);
}

static inline int sink_skip(struct sink *sink, struct slice text, const char *cause)
{
	return sink->visit(sink->context, &(struct feed_item){ text, sink->line, KEY_LISTED, cause }, sink->err);
}

static inline int sink_uncounted(struct sink *sink, struct slice text, enum key_state state)
{
	return sink->visit(sink->context, &(struct feed_item){ text, sink->line, state, .uncounted = true }, sink->err);
}

/* Reports `shown` as skipped, and keeps wider entries from catching `entry`. */
static inline int sink_shield(struct sink *sink, struct slice entry, struct slice shown, const char *cause)
{
	return sink_skip(sink, shown, cause) < 0 ? -1 : sink_uncounted(sink, entry, KEY_EXCEPTED);
}
