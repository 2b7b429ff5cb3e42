/* Takes over a Postfix site's access tables. It never changes Postfix's own files. */
#pragma once

#include "tools/import/plan.h"
#include "tools/loader/load.h"

/* Start with zeros, and set the first four fields. */
struct import {
	struct admin *admin;
	struct observer *observer;
	const char *postfix_dir; /* NULL for Postfix's own choice */
	bool reverts;

	struct plan plan;
	char path[PATH_MAX]; /* of the file that it adds to the configuration */
	bool moves, sets_policy; /* whether any table does, and whether [control] policy was unset */
	struct buf earlier, sections; /* what that file held, and is to hold */
};

/* Changes nothing. */
int import_plan(struct import *import, struct error *err);
/* Writes the sections, tells the daemon if one runs, and loads the tables. */
int import_apply(struct import *import, struct error *err);
void import_free(struct import *import);
