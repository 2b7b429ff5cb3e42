/* What an access table can do to mail, and whether a list could do the same. */
#pragma once

#include "base/json.h"

/* What a restriction can do. */
enum power { CAN_PERMIT = 1, CAN_STOP = 2, CAN_DISCARD = 4, CAN_ALTER = 8, CAN_DO_ANYTHING = 15 };

/* So many of the lines that Postfix never matches are kept. */
#define SURVEY_LINES_MAX 20

/* { 0 } is empty. */
struct survey {
	unsigned powers;
	bool has_reject, has_defer; /* those words, whose codes main.cf sets */
	json_t *restrictions; /* its keys are the actions that name restrictions, whose powers are not among those */
	struct buf obstacle; /* the first line that a list cannot take over, and why; or empty */
	uint64_t idle_count;
	json_t *idle; /* lines that Postfix never matches, each with `line`, `text` and `cause` */
};

struct surveyed {
	const char *path, *format;
	unsigned role;
	bool no_subdomains;
};

/* A table that cannot be read is no error: it has an obstacle, and every power. */
int survey_table(const struct surveyed *table, struct survey *survey, struct error *err);
/* For a table that has just one action. */
int survey_action(struct slice action, struct survey *survey, struct error *err);
void survey_free(struct survey *survey);
