/* Which list takes the place of each of a Postfix site's access tables. */
#pragma once

#include "base/arena.h"
#include "tools/import/restrictions.h"
#include "tools/import/survey.h"

/* One file as one check reads it. Its strings are the arena's or the site's. */
struct access_table {
	struct list_config list; /* the name, and how the file is read and asked */
	const char *indexed; /* TYPE:PATH if postmap builds it; else NULL */
	bool is_adopted; /* its section has been given another source since, and is left alone */
	struct survey survey;
	int fd; /* of its file, during an import */
	struct access_table *next;
};

/* One place in main.cf or master.cf that names a table, or did before an import. */
struct use {
	struct restriction at; /* as it is typed now */
	struct slice asked; /* the list that is asked there now, if the table has been replaced */
	struct slice check, original, map; /* the last is the end of the second, which is as typed before the import */
	const char *place; /* [SERVICE/]SETTING:COUNT, where the count tells apart those of one list */
	struct list_config wanted; /* without a name */
	const char *indexed;
	const char *reason; /* why it stays; NULL if it moves */
	struct access_table *table; /* if it moves */
	struct use *next;
};

/* Start with zeros, and set the first three fields. */
struct plan {
	struct config *config;
	struct slice sections; /* what earlier imports have written */
	bool reverts; /* no table is read, and each is to come back */

	struct arena arena;
	struct site site;
	struct endpoint policy;
	struct use *uses;
	struct access_table *tables;
};

/* `dir` is Postfix's configuration, or NULL. Changes nothing. On failure too, the plan must be freed. */
int plan_make(struct plan *plan, const char *dir, struct error *err);
void plan_free(struct plan *plan);

static inline bool table_moves(const struct access_table *table)
{
	return !table->survey.obstacle.len;
}
