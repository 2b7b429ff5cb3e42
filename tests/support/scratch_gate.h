/* A writer's gate on a scratch folder, with a clock that the test sets. */
#pragma once

#include "blocklist/operations/operation.h"
#include "blocklist/verdict/verdict.h"

struct scratch_gate {
	struct env env;
	struct env_calls calls;
	uint64_t now;
	const char *dir;
	struct gate *gate;
};

/* `settings` is the configuration's text. */
void scratch_gate_open(struct scratch_gate *scratch, const char *dir, const char *settings);
void scratch_gate_close(struct scratch_gate *scratch);
int scratch_gate_configure(struct scratch_gate *scratch, const char *settings, struct error *err);

/* Runs the operation whose request is that JSON, written with single quotes. */
int scratch_gate_run(struct scratch_gate *scratch, const char *request, struct error *err);
/* The action for an envelope sender. The lookup must not fail. */
enum action scratch_gate_action(struct scratch_gate *scratch, const char *sender);
