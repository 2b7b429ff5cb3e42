/* Which of a Postfix site's access tables can become lists with no mail changing its fate, and how. */
#pragma once

#include "tools/import/restrictions.h"
#include "tools/import/site.h"

/* The lists that Postfix applies up to RCPT TO. Only their tables can move. */
#define PLAN_STAGES 5

/* { 0 } is empty. */
struct plan {
	struct site site;
	struct endpoint listen;
	struct restrictions *lists; /* the stages in Postfix's order, then the lists for DATA, then the classes */
	size_t list_count;
};

/* Reads the site and its restrictions. On failure too, the plan must be freed. */
int plan_read(const char *dir, struct plan *plan, struct error *err);
void plan_free(struct plan *plan);

/* Gives each table either a list or a reason to stay. The names avoid the configuration's. */
int plan_decide(struct plan *plan, const struct config *config, struct error *err);

/* Whether the service applies main.cf's list of restrictions, and not one of its own. */
static inline bool service_uses(const struct smtpd_service *service, const struct restrictions *list)
{
	return !json_object_get(service->overrides, list->setting);
}

/* Whether one with that name stands before the restriction. */
bool plan_follows(const struct restrictions *list, const struct restriction *restriction, const char *name);
/* Whether a service that applies the list listens on that port. */
bool plan_port_uses(const struct plan *plan, const struct restrictions *list, unsigned port);
/* Whether any table moves. */
bool plan_moves_any(const struct plan *plan);

/* An object of the settings of main.cf that have to change, with their new values. NULL if memory runs out. */
json_t *plan_changes(const struct plan *plan);
