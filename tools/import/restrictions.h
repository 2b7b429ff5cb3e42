/* A list of Postfix's restrictions, such as smtpd_sender_restrictions. */
#pragma once

#include "blocklist/config/config.h"
#include "tools/import/survey.h"

/* It owns its strings. */
struct restriction {
	char *typed; /* all of it, as main.cf spells it */
	char *name; /* expanded; for a bare table, the check that the list implies */
	char *argument, *typed_argument; /* NULL if it takes none */

	/* Of an access table. */
	struct surveyed table; /* with no format unless it is a text file */
	struct survey survey;
	char list[LIST_NAME_MAX + 1]; /* that takes it over, or did in an earlier import; else empty */
	bool was_removed; /* from main.cf, after an earlier import */
	struct buf reason; /* why it stays; empty if it moves */
	uint64_t entries; /* once it is loaded */
};

/* Start with zeros, and set the first two fields. */
struct restrictions {
	char setting[128];
	const char *implied_check; /* for a table that stands alone; NULL where there is none */
	struct restriction *items;
	size_t count, capacity;
	bool names_a_list; /* as typed, it refers to another list of restrictions */
};

/* Appends the restrictions in the text, which is as typed. `dir` is Postfix's configuration. */
int restrictions_parse(struct restrictions *list, const char *dir, struct slice text, struct error *err);
/* Moves the last one to that place. */
void restrictions_move_last(struct restrictions *list, size_t place);
void restrictions_drop_last(struct restrictions *list);
void restrictions_free(struct restrictions *list);

bool restriction_takes_argument(struct slice name);

static inline bool restriction_is(const struct restriction *restriction, const char *name)
{
	return slice_is_word(slice_of(restriction->name), name);
}

/* Whether it looks something up in an access table, which is its argument. */
bool restriction_is_table(const struct restriction *restriction);

static inline bool restriction_moves(const struct restriction *restriction)
{
	return restriction_is_table(restriction) && !restriction->reason.len;
}
