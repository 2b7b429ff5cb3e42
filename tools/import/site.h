/* What main.cf and master.cf say of a Postfix site. */
#pragma once

#include <limits.h>

#include "blocklist/config/endpoint.h"
#include "tools/import/postconf.h"

/* An smtpd of master.cf. */
struct smtpd_service {
	char name[256]; /* with its type, as postconf has it: submission/inet */
	bool chrooted;
	struct slice command; /* with its arguments */
	json_t *overrides; /* its -o options, as typed */
	json_t *settings; /* all that it runs with, expanded */
};

/* { 0 } is empty. */
struct site {
	char dir[PATH_MAX];
	json_t *typed; /* main.cf's settings before expansion */
	struct buf master;
	struct smtpd_service plain; /* one that overrides nothing, and so has main.cf's settings */
	struct smtpd_service *services;
	size_t service_count, service_capacity;
};

/* `dir` is NULL for Postfix's own choice. ENOENT means that there is no postconf. Free the site on failure too. */
int site_read(const char *dir, struct site *site, struct error *err);
void site_free(struct site *site);

static inline struct slice service_setting(const struct smtpd_service *service, const char *name)
{
	return json_get_text(service->settings, name);
}

static inline bool service_says_yes(const struct smtpd_service *service, const char *name)
{
	return json_says(service->settings, name, "yes");
}

/* How Postfix's settings should name one of our sockets. False if the service is chrooted and cannot reach it. */
bool service_spell_socket(const struct smtpd_service *service, const struct endpoint *ours,
			  struct endpoint_text *text_r);
