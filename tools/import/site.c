#include "tools/import/site.h"

#include <stdlib.h>

#include "base/words.h"

enum column { SERVICE, TYPE, PRIVATE, UNPRIVILEGED, CHROOT, WAKEUP, LIMIT, COMMAND };

/* `all` has the options of every service, under "service/type/name". */
static int read_overrides(const struct site *site, json_t *all, struct smtpd_service *service, struct error *err)
{
	size_t len = strlen(service->name);
	const char *name;
	json_t *value;

	if (!(service->overrides = json_object()))
		return error_no_memory(err);
	json_object_foreach(all, name, value)
		if (strncmp(name, service->name, len) == 0 && name[len] == '/' &&
		    json_object_set_nocheck(service->overrides, name + len + 1, value) < 0)
			return error_no_memory(err);
	if (json_object_size(service->overrides))
		return postconf_effective(site->dir, service->overrides, &service->settings, err);
	service->settings = json_incref(site->plain.settings);
	return 0;
}

/* Before compatibility level 1, a service was chrooted unless it said otherwise. */
static bool is_chrooted(const struct site *site, struct slice column)
{
	return slice_is_word(column, "y") ||
	       (slice_is_word(column, "-") && json_says(site->plain.settings, "compatibility_level", "0"));
}

static int read_services(struct site *site, struct error *err)
{
	AUTO(json_decrefp) json_t *overrides = NULL;
	struct slice columns[COMMAND];

	if (postconf_run(site->dir, (const char *[]){ "-M", NULL }, &site->master, err) < 0 ||
	    postconf_read(site->dir, (const char *[]){ "-P", NULL }, &overrides, err) < 0)
		return -1;
	for (struct slice rest = buf_slice(&site->master), line; take_line(&rest, &line);) {
		for (size_t i = 0; i < COMMAND; i++)
			columns[i] = take_word(&line);
		line = slice_trim(line);
		if (!slice_is_word(before_first(line, ' '), "smtpd"))
			continue;
		if (array_reserve(&site->services, &site->service_capacity, site->service_count + 1,
				  sizeof(*site->services), err) < 0)
			return -1;
		struct smtpd_service *service = &site->services[site->service_count++];

		*service = (struct smtpd_service){ .chrooted = is_chrooted(site, columns[CHROOT]), .command = line };
		site->plain.chrooted |= service->chrooted;
		snprintf(service->name, sizeof(service->name), "%.*s/%.*s", SLICE_ARGS(columns[SERVICE]),
			 SLICE_ARGS(columns[TYPE]));
		if (read_overrides(site, overrides, service, err) < 0)
			return -1;
	}
	return 0;
}

int site_read(const char *dir, struct site *site, struct error *err)
{
	AUTO(buf_free) struct buf usual = { 0 };

	if (!dir) {
		if (postconf_run(NULL, (const char *[]){ "-hx", "config_directory", NULL }, &usual, err) < 0)
			return -1;
		usual.len = slice_trim(buf_slice(&usual)).len;
		dir = buf_string(&usual);
	}
	/* A table's path may start with $config_directory, and has to hold from any folder. */
	if (!realpath(dir, site->dir))
		return error_set(err, "cannot find Postfix's configuration in %s: %s", dir, strerror(errno));
	slice_copy(slice_of("smtp/inet"), site->plain.name, sizeof(site->plain.name));
	if (postconf_read(site->dir, (const char *[]){ NULL }, &site->typed, err) < 0 ||
	    postconf_effective(site->dir, NULL, &site->plain.settings, err) < 0)
		return -1;
	return read_services(site, err);
}

void site_free(struct site *site)
{
	for (size_t i = 0; i < site->service_count; i++) {
		json_decref(site->services[i].overrides);
		json_decref(site->services[i].settings);
	}
	free(site->services);
	json_decref(site->typed);
	json_decref(site->plain.settings);
	buf_free(&site->master);
	*site = (struct site){ 0 };
}

bool service_spell_socket(const struct smtpd_service *service, const struct endpoint *ours,
			  struct endpoint_text *text_r)
{
	struct slice queue = service_setting(service, "queue_directory");
	bool is_below = ours->kind == ENDPOINT_UNIX && slice_starts_with(slice_of(ours->name), queue) &&
			ours->name[queue.len] == '/';

	*text_r = endpoint_for_postfix(ours);
	if (is_below)
		snprintf(text_r->text, sizeof(text_r->text), "unix:%s", ours->name + queue.len + 1);
	return ours->kind != ENDPOINT_UNIX || is_below || !service->chrooted;
}
