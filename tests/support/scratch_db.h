/* A writer's db on a scratch folder, with a clock that the test sets. */
#pragma once

#include "blocklist/state/db.h"
#include "blocklist/verdict/verdict.h"

struct scratch_db {
	struct env env;
	struct env_calls calls;
	uint64_t now;
	const char *dir;
	struct db *db;
};

/* `settings` is the configuration's text. */
void scratch_db_open(struct scratch_db *scratch, const char *dir, const char *settings);
void scratch_db_close(struct scratch_db *scratch);
int scratch_db_configure(struct scratch_db *scratch, const char *settings, struct error *err);

/* Runs the operation whose request is that JSON, written with single quotes. */
int scratch_db_run(struct scratch_db *scratch, const char *request, struct error *err);
/* The action for an envelope sender. The lookup must not fail. */
enum action scratch_db_action(struct scratch_db *scratch, const char *sender);
