/* What main.cf and master.cf say of a Postfix site, apart from its restrictions. */
#pragma once

#include <limits.h>

#include "blocklist/config/endpoint.h"
#include "tools/import/postconf.h"

/* An smtpd of master.cf. */
struct smtpd_service {
	char name[128];
	unsigned port; /* 0 if it cannot be told */
	bool chrooted;
	json_t *overrides; /* its -o options, as typed */
	json_t *settings; /* all that it runs with, expanded */
};

/* { 0 } is empty. */
struct site {
	char dir[PATH_MAX];
	json_t *typed, *settings; /* of main.cf, before and after expansion */
	struct smtpd_service *services;
	size_t service_count, service_capacity;
	struct buf networks; /* of mynetworks, each after a space */
	struct buf odd_network; /* the first part of mynetworks that is no network, if there is one */
};

/* `dir` is NULL for Postfix's own choice. On failure too, the site must be freed. */
int site_read(const char *dir, struct site *site, struct error *err);
void site_free(struct site *site);

static inline struct slice site_setting(const struct site *site, const char *name)
{
	return json_get_text(site->settings, name);
}

static inline bool site_says_yes(const struct site *site, const char *name)
{
	return json_says(site->settings, name, "yes");
}

/* Whether the service has another value for that setting than main.cf. */
bool service_differs(const struct site *site, const struct smtpd_service *service, const char *name);
/* Whether those settings name the milter that listens there. */
bool site_names_milter(const struct site *site, const json_t *settings, const struct endpoint *listen);
/* Whether the service hands its mail to that milter, or will once main.cf names it. */
bool service_runs_milter(const struct site *site, const struct smtpd_service *service, const struct endpoint *listen);
/* How main.cf should name it. False if a chrooted smtpd cannot reach it. */
bool site_spell_milter(const struct site *site, const struct endpoint *listen, struct endpoint_text *text_r);
