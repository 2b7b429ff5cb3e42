/* Reads an access table as a load would, to say beforehand what its list will hold. */
#pragma once

#include "blocklist/config/config.h"

/* So many of the lines that Postfix never matches are kept. */
#define SURVEY_LINES_MAX 20

/* { 0 } is empty. */
struct survey {
	uint64_t entries, idle_count;
	json_t *idle; /* lines that Postfix never matches, each with `line`, `text` and `cause` */
	struct buf obstacle; /* the first line that a list cannot answer as the table does, and why; or empty */
};

/* `settings` are Postfix's, expanded, for its classes. A table that cannot be read is an error. */
int survey_table(const struct list_config *list, const json_t *settings, struct survey *survey, struct error *err);
void survey_free(struct survey *survey);
