#include "tools/import/site.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>

#include "base/env.h"
#include "base/words.h"
#include "tools/loader/formats/postfix_network.h"

#define NESTED_FILES_MAX 10

enum column { SERVICE, TYPE, PRIVATE, UNPRIVILEGED, CHROOT, WAKEUP, LIMIT, COMMAND, COLUMNS };

static bool next_service(struct slice *rest, struct slice columns_r[COLUMNS])
{
	struct slice line;

	if (!take_line(rest, &line))
		return false;
	for (size_t i = 0; i < COLUMNS; i++)
		columns_r[i] = take_word(&line);
	return true;
}

static unsigned port_of(struct slice service)
{
	char name[64];

	if (!slice_copy(after_last(service, ':'), name, sizeof(name)))
		return 0;
	if (is_number(slice_of(name)))
		return (unsigned)strtoul(name, NULL, 10);
	const struct servent *known = getservbyname(name, "tcp");

	return known ? ntohs((uint16_t)known->s_port) : 0;
}

/* An smtpd of the type `pass` gets its clients from postscreen. With several of those, the port cannot be told. */
static unsigned screened_port(struct slice services)
{
	struct slice columns[COLUMNS];
	unsigned port = 0;

	while (next_service(&services, columns)) {
		if (!slice_is_word(columns[COMMAND], "postscreen"))
			continue;
		if (port && port != port_of(columns[SERVICE]))
			return 0;
		port = port_of(columns[SERVICE]);
	}
	return port;
}

/* `all` has the options of every service, under "service/type/name". */
static int read_overrides(const struct site *site, const struct slice columns[COLUMNS], json_t *all,
			  struct smtpd_service *service, struct error *err)
{
	AUTO(buf_free) struct buf prefix = { 0 };
	const char *name;
	json_t *value;

	buf_printf(&prefix, "%.*s/%.*s/", SLICE_ARGS(columns[SERVICE]), SLICE_ARGS(columns[TYPE]));
	if (prefix.failed || !(service->overrides = json_object()))
		return error_no_memory(err);
	json_object_foreach(all, name, value)
		if (slice_starts_with(slice_of(name), buf_slice(&prefix)) &&
		    json_object_set_nocheck(service->overrides, name + prefix.len, value) < 0)
			return error_no_memory(err);
	if (json_object_size(service->overrides))
		return postconf_effective(site->dir, service->overrides, &service->settings, err);
	service->settings = json_incref(site->settings);
	return 0;
}

static int read_services(struct site *site, struct error *err)
{
	AUTO(buf_free) struct buf services = { 0 };
	AUTO(json_decrefp) json_t *overrides = NULL;
	struct slice columns[COLUMNS];

	if (postconf_run(site->dir, (const char *[]){ "-M", NULL }, &services, err) < 0 ||
	    postconf_read(site->dir, (const char *[]){ "-P", NULL }, &overrides, err) < 0)
		return -1;
	for (struct slice rest = buf_slice(&services); next_service(&rest, columns);) {
		if (!slice_is_word(columns[COMMAND], "smtpd"))
			continue;
		if (array_reserve(&site->services, &site->service_capacity, site->service_count + 1,
				  sizeof(*site->services), err) < 0)
			return -1;
		struct smtpd_service *service = &site->services[site->service_count++];

		*service = (struct smtpd_service){ .chrooted = slice_is_word(columns[CHROOT], "y") };
		slice_copy(columns[SERVICE], service->name, sizeof(service->name));
		if (slice_is_word(columns[TYPE], "inet"))
			service->port = port_of(columns[SERVICE]);
		else if (slice_is_word(columns[TYPE], "pass"))
			service->port = screened_port(buf_slice(&services));
		if (read_overrides(site, columns, overrides, service, err) < 0)
			return -1;
	}
	return 0;
}

static void read_networks(struct site *site, struct slice text, int depth);

static bool read_network_file(struct site *site, struct slice word, int depth)
{
	AUTO(buf_free) struct buf content = { 0 };
	struct error ignored;
	char path[PATH_MAX];

	if (depth == NESTED_FILES_MAX || !slice_copy(word, path, sizeof(path)) ||
	    env_read_file(env_system(), path, &content, &ignored) < 0)
		return false;
	for (struct slice rest = buf_slice(&content), line; take_line(&rest, &line);)
		read_networks(site, before_first(line, '#'), depth + 1);
	return true;
}

static void read_networks(struct site *site, struct slice text, int depth)
{
	for (struct slice word; postconf_next_word(&text, &word);) {
		struct network network;

		if (word.data[0] == '/' && read_network_file(site, word, depth))
			continue;
		const char *cause = postfix_network_parse(word, &network);

		if (!cause)
			buf_printf(&site->networks, " %s", network_text(&network).text);
		else if (cause != postfix_network_is_mapped && !site->odd_network.len)
			buf_append_slice(&site->odd_network, word);
	}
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
		return error_sys(err, errno, "cannot find Postfix's configuration in %s", dir);
	if (postconf_read(site->dir, (const char *[]){ NULL }, &site->typed, err) < 0 ||
	    postconf_effective(site->dir, NULL, &site->settings, err) < 0 || read_services(site, err) < 0)
		return -1;
	read_networks(site, site_setting(site, "mynetworks"), 0);
	return buf_check(&site->networks, err) < 0 ? -1 : buf_check(&site->odd_network, err);
}

void site_free(struct site *site)
{
	for (size_t i = 0; i < site->service_count; i++) {
		json_decref(site->services[i].overrides);
		json_decref(site->services[i].settings);
	}
	free(site->services);
	json_decref(site->typed);
	json_decref(site->settings);
	buf_free(&site->networks);
	buf_free(&site->odd_network);
	*site = (struct site){ 0 };
}

bool service_differs(const struct site *site, const struct smtpd_service *service, const char *name)
{
	return !slice_equal(json_get_text(service->settings, name), site_setting(site, name));
}

/* What follows the queue directory in the path, from its slash on; or the whole path. */
static const char *below_queue(const struct site *site, const char *path)
{
	struct slice queue = site_setting(site, "queue_directory");

	return slice_starts_with(slice_of(path), queue) && path[queue.len] == '/' ? path + queue.len : path;
}

static bool is_this_host(const char *host)
{
	return is_one_of(slice_of(host), "localhost 127.0.0.1 ::1 0.0.0.0 ::") || !*host;
}

static bool is_same_socket(const struct site *site, const struct endpoint *named, const struct endpoint *listen)
{
	const char *below = below_queue(site, listen->name);

	if (named->kind != listen->kind || named->port != listen->port)
		return false;
	if (strcmp(named->name, listen->name) == 0)
		return true;
	if (named->kind == ENDPOINT_INET)
		return is_this_host(named->name) && is_this_host(listen->name);
	return below != listen->name && strcmp(named->name, below) == 0;
}

bool site_names_milter(const struct site *site, const json_t *settings, const struct endpoint *listen)
{
	struct slice rest = json_get_text(settings, "smtpd_milters"), word;

	while (slice_next_word(&rest, " \t,{}", &word)) {
		struct slice path = word;
		struct endpoint named;
		struct error ignored;
		char text[PATH_MAX];

		/* smtpd works in the queue directory, which is also its root if it is chrooted. */
		if (take_prefix(&path, "unix:") && path.len && path.data[0] != '/')
			snprintf(text, sizeof(text), "unix:/%.*s", SLICE_ARGS(path));
		else
			slice_copy(word, text, sizeof(text));
		if (endpoint_parse(text, &named, &ignored) == 0 && is_same_socket(site, &named, listen))
			return true;
	}
	return false;
}

bool service_runs_milter(const struct site *site, const struct smtpd_service *service, const struct endpoint *listen)
{
	const char *own = json_string_value(json_object_get(service->overrides, "smtpd_milters"));

	if (postconf_has_word(json_get_text(service->settings, "receive_override_options"), "no_milters"))
		return false;
	return !own || strstr(own, "smtpd_milters") || site_names_milter(site, service->settings, listen);
}

bool site_spell_milter(const struct site *site, const struct endpoint *listen, struct endpoint_text *text_r)
{
	const char *below = listen->kind == ENDPOINT_UNIX ? below_queue(site, listen->name) : listen->name;
	bool chrooted = false;

	*text_r = endpoint_for_postfix(listen);
	if (below != listen->name)
		snprintf(text_r->text, sizeof(text_r->text), "unix:%s", below + 1);
	for (size_t i = 0; i < site->service_count; i++)
		chrooted |= site->services[i].chrooted;
	return listen->kind != ENDPOINT_UNIX || below != listen->name || !chrooted;
}
