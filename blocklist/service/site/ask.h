/* Makes a request on other hosts too, with the caller's rights. service/answers.c is the other end. */
#pragma once

#include "blocklist/fleet/survey.h"
#include "blocklist/service/core/request.h"

/* { 0 } can be closed. */
struct site {
	const struct request *request;
	struct survey survey;
	/* As they were given, without `fleet` and `cursor`. The caller may change them. */
	json_t *parameters;
	/* By id, the hosts that are yet to be asked, each with its own cursor or null. At first it has all. */
	json_t *cursors;
};

/* On failure too, it must be closed. */
int site_open(struct site *site, const struct request *request, json_t *given, struct error *err);
void site_close(struct site *site);

/*
 * Asks those hosts at once, and leaves each one's reply in its `answer`. Then `cursors` has the hosts whose reply has a
 * `next`. A host that fails is missing, but this one's failure is an error, as is an ENOENT that all give.
 */
int site_ask(struct site *site, const struct request_type *type, struct error *err);

/* Adds `hosts`, `missing_hosts` and `fleet_error` to a reply. */
int site_note_missing(const struct survey *survey, json_t *reply, struct error *err);
