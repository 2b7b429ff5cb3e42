/*
 * `let-through` and `block`. What the person gave becomes probes, which are mails that must pass or be refused
 * afterwards. Steps are then supposed until the judge says that they are, and only those that it needs are made.
 */
#pragma once

#include "base/arena.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/service/why/explanation.h"
#include "blocklist/verdict/verdict.h"

struct probe {
	struct envelope mail;
	unsigned skipped_roles;
	bool is_made_up; /* its addresses only stand for others of their domain */
	struct slice stopped_by; /* the list that the audit trail names, if any */
	struct probe *next;
};

/* What a remedy is about. */
struct target {
	struct slice scope;
	struct slice entry; /* a lasting address, a domain or a network. Empty for a sender who has no address. */
	enum role role; /* in which it was seen */
	bool is_domain, is_typed;
	bool lacks_header; /* the mail was stopped before its From header came */
	struct probe *probes;
	const struct past_verdict *records; /* if it was a reference or a queue ID */
};

/* The verdict with which a probe falls short. */
struct shortfall {
	const struct probe *probe; /* NULL if there is none */
	struct verdict verdict; /* its texts are in the arena, and it has a copy of its list */
};

struct remedy {
	struct request *request;
	bool blocks;
	struct arena arena;
	struct target target;

	/* From remedy_plan(). */
	struct listing model;
	struct listing *steps;
	size_t step_count, step_capacity;
	struct shortfall obstacle; /* that is left with all that can be done */
	struct shortfall worst; /* the probe that fares worst as the lists would stand now, even if well enough */
	bool header_in_doubt; /* a list that checks the header matched more than the address */
};

/* Reads the request's query. It may wait, so it must not be called in a transaction. */
int remedy_read_target(struct remedy *remedy, struct error *err);
/* Finds the fewest steps, each of which is like the model. If there is an obstacle, there are none. */
int remedy_plan(struct remedy *remedy, const struct view *view, struct error *err);
/* Takes the steps back, and judges the probes without them. */
int remedy_give_up(struct remedy *remedy, const struct view *view, struct error *err);

/* Why `block` must not take the target, as a sentence; or NULL. `needs_r` gets the parameter that would overrule it. */
const char *remedy_objection(struct remedy *remedy, const struct view *view, const char *wide, const char **needs_r);
/* The same for the obstacle. */
const char *remedy_explain_obstacle(struct remedy *remedy, const struct view *view, const char **needs_r);
/* What has been achieved, and an array of what a person should know besides. */
const char *remedy_explain_result(struct remedy *remedy);
json_t *remedy_notes(struct remedy *remedy);

static inline const char *remedy_block_list(const struct remedy *remedy)
{
	return role_is(remedy->target.role, TRAIT_IP) ? "local-clients" : "local";
}

/* The registered domain of the address, in the arena. */
struct slice remedy_domain_of(struct remedy *remedy, struct address address);
