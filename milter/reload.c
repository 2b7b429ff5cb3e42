#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "milter/daemon.h"

#define NEEDS_RESTART "the change to `%s` needs a restart of bloomgate-milter"

static bool same_text(const char *a, const char *b)
{
	return slice_equal(slice_of(a), slice_of(b));
}

static void warn_unless(bool same, const char *key, json_t *warnings)
{
	if (same)
		return;
	log_warning("reload", NEEDS_RESTART, key);
	json_array_append_new(warnings, json_sprintf(NEEDS_RESTART, key));
}

static void warn_of_fixed_settings(const struct config *old, const struct config *new, json_t *warnings)
{
	for (enum socket_id id = 0; id < SOCKETS; id++) {
		const struct endpoint *a = socket_endpoint(old, id), *b = socket_endpoint(new, id);

		warn_unless(a ? a->kind == b->kind && a->port == b->port && same_text(a->name, b->name)
			      : same_text(old->control_socket, new->control_socket),
			    protocols[id].key, warnings);
	}
	warn_unless(old->socket_mode == new->socket_mode, "socket-mode", warnings);
	warn_unless(same_text(old->socket_group, new->socket_group), "socket-group", warnings);
	warn_unless(same_text(old->user, new->user), "user", warnings);
}

static int reconfigure(struct daemon *daemon, json_t *warnings, struct error *err)
{
	AUTO(config_release) struct config *config = NULL;

	if (config_read(config_choose_path(daemon->config_option), &config, err) < 0)
		return -1;
	int result = db_reconfigure(daemon->service.db, config, err);
	if (result == 0) {
		warn_of_fixed_settings(daemon->first_config, config, warnings);
		if (config->aliases.complaint.len) {
			log_warning("aliases", "%s", config->aliases.complaint.data);
			json_array_append_new(warnings, json_text(buf_slice(&config->aliases.complaint)));
		}
		log_info("reload", "in force: %s", config->path ? config->path : "the built-in defaults");
	}
	return result;
}

int daemon_reload(struct daemon *daemon, json_t *warnings, struct error *err)
{
	/* Held from the read on, so that an older file never replaces a newer one. */
	pthread_mutex_lock(&daemon->reload_lock);
	sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, env_monotonic(env_system()));
	int result = reconfigure(daemon, warnings, err);
	if (result < 0) {
		error_suffix(err, "the old configuration stays in force");
		log_error("reload", "%s", err->text);
	}
	sd_notify(0, "READY=1");
	pthread_mutex_unlock(&daemon->reload_lock);
	return result;
}
